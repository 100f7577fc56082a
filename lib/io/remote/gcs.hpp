#pragma once

// Google Cloud Storage, through its JSON API. That is the one which all emulators speak.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/remote/bucket.hpp"

namespace headrace::remote {

/// From any gs:// URL in it. Throws StorageError for a name or settings that cannot work.
std::unique_ptr<Bucket> gcs_bucket(const std::string& path);

/// Nothing if the text is no page of a listing.
std::optional<Listing> parse_gcs_page(std::string_view text);

}  // namespace headrace::remote

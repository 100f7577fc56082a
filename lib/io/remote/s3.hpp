#pragma once

// Amazon's S3, and the stores that speak its API.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/remote/bucket.hpp"

namespace headrace::remote {

/// From any s3:// URL in it. Throws StorageError for a name or settings that cannot work.
std::unique_ptr<Bucket> s3_bucket(const std::string& path);

/// The bucket of this URL is asked in that region from now on.
void note_region(const std::string& path, const std::string& region);

/// Nothing if the text is no page of a listing.
std::optional<Listing> parse_s3_page(std::string_view text);

}  // namespace headrace::remote

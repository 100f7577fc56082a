#pragma once

#include <headrace/sources.hpp>
#include <string_view>

#include "record/tfds/folder.hpp"

namespace headrace {

/// What tfds() parses: a split's records, whatever their features.
Dataset tfds_records(const tfds_format::Folder& folder, std::string_view split,
                     const FileOptions& options = {});

}  // namespace headrace

#pragma once

#include <headrace/dataset.hpp>

#include "record/tfds/folder.hpp"
#include "recordtool/commands.hpp"

namespace headrace::recordtool {

/// The rows that `inspect` is asked for, from its start or its shuffle on. Without a split, they
/// are those of "train", or else of the first.
Dataset tfds_rows(const tfds_format::Folder& folder, const InspectOptions& options);

}  // namespace headrace::recordtool

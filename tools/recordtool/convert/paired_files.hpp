#pragma once

#include <string>

#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Finds the images in `folder` and below it, each with the .gt.txt or .txt file beside it. The
/// order depends on the names alone. It opens no file. Throws Error if a folder cannot be listed.
Listing find_paired_files(const std::string& folder);

}  // namespace headrace::recordtool

#pragma once

// Tells the folders of a split, such as train/ and val/, from those of classes.

#include <string>
#include <vector>

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/options.hpp"

namespace headrace::recordtool {

/// The folders directly in the input that are splits, in order, or none. Throws Error if that is in
/// doubt, and adds a warning to `files` where a class is only named like one.
std::vector<std::string> find_splits(InputFiles& files, const ConvertOptions& options);

}  // namespace headrace::recordtool

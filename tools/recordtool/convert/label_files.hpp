#pragma once

#include <span>
#include <string>

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Labels the images from the options' label file or, where its path has "{split}" in it, from one
/// for each split. It takes the images out of `files`.
Listing list_labelled(InputFiles& files, std::span<const std::string> splits,
                      const ConvertOptions& options);

}  // namespace headrace::recordtool

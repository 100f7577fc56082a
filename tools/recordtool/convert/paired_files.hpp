#pragma once

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Gives each image the .gt.txt or .txt file beside it. It opens no file.
Listing pair_files(const InputFiles& files);

}  // namespace headrace::recordtool

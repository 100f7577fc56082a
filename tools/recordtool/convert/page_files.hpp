#pragma once

#include <string>
#include <vector>

#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Those of the XML files that are PAGE or ALTO, or the one of the two that the options name.
std::vector<std::string> find_page_files(const InputFiles& files, const ConvertOptions& options);

/// Reads those files, and gives each its image. An image that several describe is taken once. The
/// listing has pages, and no samples until they are cut. Throws Error if no line has text.
Listing list_pages(const std::vector<std::string>& page_files, const InputFiles& files,
                   const ConvertOptions& options);

}  // namespace headrace::recordtool

#pragma once

#include <memory>
#include <string>

#include "lib/io/file.hpp"
#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Adds a sample to the listing for each transcribed line of its pages. Records are made in a
/// shuffled order, which would decode a page again for each line. So the lines' PNG files gather in
/// one spool, which is written at `spool_path` and returned.
std::unique_ptr<File> cut_pages(Listing& listing, const ConvertOptions& options,
                                const std::string& spool_path);

}  // namespace headrace::recordtool

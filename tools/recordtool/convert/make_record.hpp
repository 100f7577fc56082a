#pragma once

#include <cstdint>
#include <string>

#include "lib/io/file.hpp"
#include "recordtool/convert/options.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

struct MadeRecord {
  std::string record{};  ///< A serialised Example, or empty if a file is bad.
  Remark remark{};       ///< Why it is bad or, beside a record, any warning.
};

/// Reads and checks a sample's files, or takes a page's line from the spool. Several threads may
/// call it at once.
MadeRecord make_record(const Sample& sample, const ConvertOptions& options, const File* spool);

/// Throws Error, before it reads any, if the file has more than `limit` bytes.
std::string read_whole(const std::string& path, std::int64_t limit);

}  // namespace headrace::recordtool

#pragma once

#include <string>

#include "recordtool/commands.hpp"
#include "recordtool/convert/sample.hpp"

namespace headrace::recordtool {

/// Something to say about one of a sample's files.
struct Remark {
  std::string file{};  ///< Relative to the input folder.
  std::string reason{};
};

struct MadeRecord {
  std::string record{};  ///< A serialised Example, or empty if a file is bad.
  Remark remark{};       ///< Why it is bad or, beside a record, any warning.
};

/// Reads and checks a sample's files. Several threads may call it at once.
MadeRecord make_record(const Sample& sample, const ConvertOptions& options);

}  // namespace headrace::recordtool

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "lib/io/source_file.hpp"

namespace headrace::step_index {

/// Reads a plain TFRecord file once, verifying it, and writes its index. `advance` is told of the
/// bytes as they are read. Throws Error if the file is compressed, or damage hides where its
/// records are.
void write_index(const SourceFile& file, const std::string& stamp, NewFile& out,
                 const std::function<void(std::int64_t bytes)>& advance);

}  // namespace headrace::step_index

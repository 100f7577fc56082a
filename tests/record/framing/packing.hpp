#pragma once

#include <string>
#include <string_view>

#include "record/compression/compression.hpp"
#include "tests/support/files.hpp"

namespace headrace::testing {

/// One gzip member or zlib stream.
inline std::string packed(std::string_view plain, Compression compression) {
  const ScratchFolder folder;
  NewFile file(folder / "packed", false);
  Deflater deflater(file, compression);
  deflater.write(plain);
  deflater.finish();
  file.commit();
  return read_file(folder / "packed");
}

}  // namespace headrace::testing

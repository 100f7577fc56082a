#pragma once

#include <cstdint>
#include <vector>

#include "tiff/file.hpp"

namespace headrace::tiff {

/// Rows of grey, grey and alpha, RGB or RGBA.
struct Pixels {
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t channels = 0;
  int bits = 8;  ///< Or 16.
  std::vector<std::uint16_t> values{};
};

/// In the order that the file stores them, whatever its orientation. Throws Error.
Pixels read_pixels(const TiffFile& file, std::int64_t pixel_limit);

}  // namespace headrace::tiff

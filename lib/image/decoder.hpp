#pragma once

// The contract between decode() and the decoder of each format.

#include <cstdint>
#include <span>

#include "lib/image/image.hpp"

namespace headrace::image {

/// What a decoder learns before it reads any pixels. Its constructor fills this in, and its read()
/// then writes the pixels as the file stores them, 8 bits a channel. Both throw Error.
struct Header {
  Size size{};
  int channels = 0;                      ///< That read() writes: grey, grey and alpha, RGB or RGBA.
  std::span<const std::uint8_t> exif{};  ///< From the TIFF byte-order mark on, or empty.
};

}  // namespace headrace::image

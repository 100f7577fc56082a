#pragma once

#include <cstdint>
#include <functional>
#include <headrace/tensor.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace::image {

enum class Format { png, jpeg };

/// By the first bytes alone.
std::optional<Format> format_of(std::string_view bytes);

/// "png" or "jpeg".
std::string_view name_of(Format format);

struct Decoding {
  int channels = 0;  ///< From 1 to 4, or 0 for those of the file.
  bool apply_orientation = true;
  std::int64_t pixel_limit = max_pixels;

  /// Give uint16 for a PNG file of 16 bits, unless its channels are to change.
  bool keep_16_bits = false;
};

/// Decodes PNG or JPEG into uint8 [height, width, channels], in the memory that `out` has. Throws
/// Error rather than give any pixel that the file does not hold.
void decode(std::string_view bytes, const Decoding& decoding, Tensor& out);

/// The same for a box within the upright image, which is chosen once the size is known. It is
/// faster than cropping afterwards, but in a JPEG file it may not notice damage below the box.
void decode_box(std::string_view bytes, const Decoding& decoding,
                const std::function<Box(const Size&)>& choose, Tensor& out);

}  // namespace headrace::image

#pragma once

#include <headrace/tensor.hpp>
#include <string>
#include <string_view>

namespace headrace {

enum class PngAim { small, quick };

/// A PNG file of the very values of `image`: uint8 or uint16, of shape [height, width, channels],
/// with 1 to 4 channels. Throws Error for any other. `exif` starts with its byte-order mark.
std::string encode_png(const Tensor& image, PngAim aim = PngAim::small, std::string_view exif = {});

/// The same for uint8 indices of one channel. `palette` is uint8 [colours, 3 or 4], with a colour
/// for every index.
std::string encode_palette_png(const Tensor& indices, const Tensor& palette,
                               std::string_view exif = {});

}  // namespace headrace

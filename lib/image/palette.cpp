#include "lib/image/palette.hpp"

#include <algorithm>

namespace headrace::image {

void Palette::look_up(std::span<const std::uint8_t> indices, int channels,
                      std::uint8_t* pixels) const {
  if (channels == 1) {
    std::ranges::copy(indices, pixels);
    return;
  }
  for (const std::uint8_t index : indices) {
    pixels = std::copy_n(colours_[index].data(), 3, pixels);
    if (channels == 4) *pixels++ = colours_[index][3];
  }
}

}  // namespace headrace::image

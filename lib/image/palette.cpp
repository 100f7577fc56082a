#include "lib/image/palette.hpp"

#include <algorithm>

namespace headrace::image {

Palette Palette::of_indices() {
  Palette palette;
  std::uint8_t index = 0;
  for (Colour& colour : palette.colours_) colour.fill(index++);
  return palette;
}

bool Palette::is_grey() const {
  return std::ranges::all_of(
      colours_, [](const Colour& one) { return one[0] == one[1] && one[1] == one[2]; });
}

void Palette::look_up(std::span<const std::uint8_t> indices, int channels,
                      std::uint8_t* pixels) const {
  for (const std::uint8_t index : indices) {
    for (int channel = 0; channel < channels; ++channel) *pixels++ = colours_[index][channel];
  }
}

}  // namespace headrace::image

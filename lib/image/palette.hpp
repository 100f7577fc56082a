#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace headrace::image {

/// The colours of a GIF or BMP file, as RGBA. Those that it leaves out are black.
class Palette {
 public:
  using Colour = std::array<std::uint8_t, 4>;

  Palette() { colours_.fill({0, 0, 0, 255}); }

  /// Each index's grey level is the index.
  static Palette of_indices();

  Colour& operator[](std::uint8_t index) { return colours_[index]; }
  bool is_grey() const;

  /// Writes the first channels of each index's colour.
  void look_up(std::span<const std::uint8_t> indices, int channels, std::uint8_t* pixels) const;

 private:
  std::array<Colour, 256> colours_{};
};

}  // namespace headrace::image

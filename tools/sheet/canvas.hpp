#pragma once

#include <array>
#include <cstdint>
#include <headrace/tensor.hpp>

#include "lib/image/image.hpp"
#include "typeset/font.hpp"

namespace headrace::sheet {

using Colour = std::array<std::uint8_t, 3>;

/// For a region or a box, counted from 1.
Colour colour_of(std::int32_t number);

/// An RGB image to draw on. What falls outside it is lost.
class Canvas {
 public:
  Canvas(const image::Size& size, const Colour& colour);

  void fill(const image::Box& box, const Colour& colour);
  void hatch(const image::Box& box, const Colour& ground, const Colour& lines);

  /// Stretches an RGB image over the box, with square pixels.
  void paste(const Tensor& picture, const image::Box& box);

  /// The inside of the box's edge.
  void outline(const image::Box& box, std::int64_t thickness, const Colour& colour);

  /// Stretches a map of int32 regions over the box. Each but 0 gets a tint and a rim.
  void tint(const Tensor& regions, const image::Box& box);

  void write(const typeset::Bitmap& text, std::int64_t baseline, std::int64_t left,
             const Colour& colour);

  const Tensor& pixels() const { return pixels_; }

 private:
  // Calls `paint(y, x, pixel)` for each pixel of the box, with y and x from its corner.
  template <class Paint>
  void for_each_pixel(const image::Box& box, Paint paint);

  Tensor pixels_;
};

}  // namespace headrace::sheet

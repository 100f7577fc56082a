#include "recordtool/inspect/canvas.hpp"

#include <algorithm>

namespace headrace::recordtool {

template <class Paint>
void Canvas::for_each_pixel(const image::Box& box, Paint paint) {
  const auto [height, width] = image::size_of_image(pixels_.shape());
  std::uint8_t* pixels = pixels_.values<std::uint8_t>().data();
  const std::int64_t bottom = std::min(box.top + box.size.height, height);
  const std::int64_t right = std::min(box.left + box.size.width, width);
  for (std::int64_t y = std::max<std::int64_t>(box.top, 0); y < bottom; ++y) {
    for (std::int64_t x = std::max<std::int64_t>(box.left, 0); x < right; ++x) {
      paint(y - box.top, x - box.left, pixels + 3 * (y * width + x));
    }
  }
}

Canvas::Canvas(const image::Size& size, const Colour& colour)
    : pixels_(DType::uint8, {size.height, size.width, 3}) {
  fill({.size = size}, colour);
}

void Canvas::fill(const image::Box& box, const Colour& colour) { hatch(box, colour, colour); }

void Canvas::hatch(const image::Box& box, const Colour& ground, const Colour& lines) {
  for_each_pixel(box, [&](std::int64_t y, std::int64_t x, std::uint8_t* pixel) {
    std::ranges::copy((y + x) % 8 < 2 ? lines : ground, pixel);
  });
}

void Canvas::paste(const Tensor& picture, const image::Box& box) {
  const image::Size size = image::size_of_image(picture.shape());
  const std::uint8_t* source = picture.values<std::uint8_t>().data();
  for_each_pixel(box, [&](std::int64_t y, std::int64_t x, std::uint8_t* pixel) {
    const std::int64_t row = y * size.height / box.size.height;
    const std::int64_t column = x * size.width / box.size.width;
    std::copy_n(source + 3 * (row * size.width + column), 3, pixel);
  });
}

void Canvas::write(const typeset::Bitmap& text, std::int64_t baseline, std::int64_t left,
                   const Colour& colour) {
  const image::Box box{baseline - text.baseline, left, {text.height, text.width}};
  for_each_pixel(box, [&](std::int64_t y, std::int64_t x, std::uint8_t* pixel) {
    const int ink = text.pixels[y * text.width + x];
    for (std::size_t c = 0; c < colour.size(); ++c) {
      pixel[c] = static_cast<std::uint8_t>((colour[c] * ink + pixel[c] * (255 - ink)) / 255);
    }
  });
}

}  // namespace headrace::recordtool

#include "sheet/canvas.hpp"

#include <algorithm>

namespace headrace::sheet {
namespace {

// Full ink is 255.
void lay_ink(const Colour& colour, int ink, std::uint8_t* pixel) {
  for (std::size_t c = 0; c < colour.size(); ++c) {
    pixel[c] = static_cast<std::uint8_t>((colour[c] * ink + pixel[c] * (255 - ink)) / 255);
  }
}

}  // namespace

Colour colour_of(std::int32_t number) {
  // All are light enough for dark lettering. There is a prime number of them, so that classes which
  // go up in steps still differ.
  constexpr std::array<Colour, 11> colours{{{255, 80, 80},
                                            {60, 220, 90},
                                            {80, 160, 255},
                                            {255, 220, 40},
                                            {240, 100, 240},
                                            {40, 225, 225},
                                            {255, 150, 40},
                                            {170, 130, 255},
                                            {190, 240, 80},
                                            {255, 170, 190},
                                            {200, 170, 120}}};
  return colours[(number - 1) % colours.size()];
}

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

void Canvas::outline(const image::Box& box, std::int64_t thickness, const Colour& colour) {
  const auto [height, width] = box.size;
  const std::int64_t rim = std::min({thickness, height, width});
  fill({box.top, box.left, {rim, width}}, colour);
  fill({box.top + height - rim, box.left, {rim, width}}, colour);
  fill({box.top, box.left, {height, rim}}, colour);
  fill({box.top, box.left + width - rim, {height, rim}}, colour);
}

void Canvas::tint(const Tensor& regions, const image::Box& box) {
  const image::Size size = image::size_of_image(regions.shape());
  const std::int32_t* numbers = regions.values<std::int32_t>().data();
  const auto region_at = [&](std::int64_t y, std::int64_t x) {
    const std::int64_t row = std::clamp<std::int64_t>(y, 0, box.size.height - 1);
    const std::int64_t column = std::clamp<std::int64_t>(x, 0, box.size.width - 1);
    return numbers[row * size.height / box.size.height * size.width +
                   column * size.width / box.size.width];
  };
  for_each_pixel(box, [&](std::int64_t y, std::int64_t x, std::uint8_t* pixel) {
    const std::int32_t region = region_at(y, x);
    if (region == 0) return;
    const bool is_inside = region_at(y - 1, x) == region && region_at(y + 1, x) == region &&
                           region_at(y, x - 1) == region && region_at(y, x + 1) == region;
    lay_ink(colour_of(region), is_inside ? 102 : 255, pixel);
  });
}

void Canvas::write(const typeset::Bitmap& text, std::int64_t baseline, std::int64_t left,
                   const Colour& colour) {
  const image::Box box{baseline - text.baseline, left, {text.height, text.width}};
  for_each_pixel(box, [&](std::int64_t y, std::int64_t x, std::uint8_t* pixel) {
    lay_ink(colour, text.pixels[y * text.width + x], pixel);
  });
}

}  // namespace headrace::sheet

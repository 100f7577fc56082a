#include "lib/image/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <headrace/error.hpp>
#include <numeric>

#include "lib/base/text.hpp"

namespace headrace::image {
namespace {

std::size_t height_axis_of(const Shape& shape) {
  return std::max<std::size_t>(shape.rank(), 3) - 3;
}

}  // namespace

Box overlap_of(const Box& a, const Box& b) {
  const std::int64_t top = std::max(a.top, b.top);
  const std::int64_t left = std::max(a.left, b.left);
  const std::int64_t bottom = std::min(a.top + a.size.height, b.top + b.size.height);
  const std::int64_t right = std::min(a.left + a.size.width, b.left + b.size.width);
  return {top, left, {std::max(bottom, top) - top, std::max(right, left) - left}};
}

Size size_of_image(const Shape& shape) {
  return {shape[height_axis_of(shape)], shape[height_axis_of(shape) + 1]};
}

std::int64_t channels_of_image(const Shape& shape) {
  return shape.rank() < 3 ? 1 : shape[shape.rank() - 1];
}

std::int64_t frames_in_stack(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.begin() + height_axis_of(shape), std::int64_t{1},
                         std::multiplies());
}

Shape with_image_size(Shape shape, const Size& size) {
  shape[height_axis_of(shape)] = size.height;
  shape[height_axis_of(shape) + 1] = size.width;
  return shape;
}

void check_pixel_count(const Size& size, std::int64_t limit) {
  if (size.height <= 0 || size.width <= limit / size.height) return;
  throw Error(fmt::format("an image {} high and {} wide is over the limit of {} pixels.",
                          with_commas(size.height), with_commas(size.width), with_commas(limit)));
}

}  // namespace headrace::image

#include "ops/image/checks.hpp"

#include <fmt/format.h>

#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace::image {

void require_image(DType dtype, const Shape& shape) {
  if (dtype == DType::string) throw Error("it takes pixels, not strings. Call decode_image first.");
  if (shape.rank() == 3) return;
  throw Error(fmt::format("it takes one image of shape [height, width, channels], not {}{}.", shape,
                          shape.rank() == 4 ? ". Call it before batching" : ""));
}

void require_pixel_type(DType dtype) {
  if (dtype == DType::uint8 || dtype == DType::float32) return;
  throw Error(fmt::format("it takes uint8 or float32, not {}. Call {} first.", dtype,
                          dtype == DType::string ? "decode_image" : "cast"));
}

void require_target_size(std::string_view op, const Size& size) {
  if (size.height > 0 && size.width > 0 && size.width <= max_pixels / size.height) return;
  throw Error(op, fmt::format("the height and width must be positive and make at most {} pixels, "
                              "but they are {} and {}.",
                              with_commas(max_pixels), size.height, size.width));
}

}  // namespace headrace::image

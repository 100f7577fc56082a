#include "ops/image/checks.hpp"

#include <fmt/format.h>

#include <array>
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

void require_frames(DType dtype, const Shape& shape, bool is_batch) {
  if (dtype == DType::string || shape.rank() < 3) require_image(dtype, shape);
  if (!is_batch || shape.rank() == 3) return;
  throw Error(
      fmt::format("it would take this batch of {} for the frames of one row. Call it before "
                  "batching.",
                  shape));
}

void require_level_type(DType dtype) {
  if (dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::float32) return;
  throw Error(fmt::format("it takes uint8, uint16 or float32, not {}. Call {} first.", dtype,
                          dtype == DType::string ? "decode_image" : "cast"));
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

const char* name_of(Interpolation method) {
  constexpr std::array names{"bilinear", "bicubic", "nearest"};
  return names.at(static_cast<std::size_t>(method));
}

Interpolation interpolation_named(std::string_view op, std::string_view name) {
  for (const Interpolation method :
       {Interpolation::bilinear, Interpolation::bicubic, Interpolation::nearest}) {
    if (name == name_of(method)) return method;
  }
  throw Error(op, fmt::format(R"(method must be "bilinear", "bicubic" or "nearest", not {}.)",
                              in_quotes(name)));
}

}  // namespace headrace::image

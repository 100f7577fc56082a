#include "lib/image/resize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/image/checks.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void check_resize_options(const ResizeOptions& options) {
  const auto [height, width, shorter_side, preserve_aspect_ratio, antialias] = options;
  if ((shorter_side != 0) == (height != 0 || width != 0)) {
    throw Error("resize", "give a height, a width or both, or else shorter_side.");
  }
  const auto or_one = [](std::int64_t side) { return side == 0 ? 1 : side; };
  image::require_target_size("resize",
                             {or_one(height + shorter_side), or_one(width + shorter_side)});
}

// A side of `from` may be Shape::varies, and so is each side of the result that depends on it.
image::Size resized(const image::Size& from, const ResizeOptions& options) {
  image::Size to{options.height, options.width};
  const bool fit = options.preserve_aspect_ratio && to.height > 0 && to.width > 0;
  if (from.height == Shape::varies || from.width == Shape::varies) {
    if (fit || to.height == 0) to.height = Shape::varies;
    if (fit || to.width == 0) to.width = Shape::varies;
    return to;
  }
  if (options.shorter_side > 0) {
    (from.height <= from.width ? to.height : to.width) = options.shorter_side;
  } else if (fit) {
    const bool too_wide = static_cast<double>(from.width) * static_cast<double>(to.height) >
                          static_cast<double>(to.width) * static_cast<double>(from.height);
    (too_wide ? to.height : to.width) = 0;
  }
  if (to.width == 0) to.width = image::scale_side(from.width, from.height, to.height);
  if (to.height == 0) to.height = image::scale_side(from.height, from.width, to.width);
  return to;
}

Arguments arguments_of(const ResizeOptions& options) {
  return {option("height", options.height), option("width", options.width),
          option("shorter_side", options.shorter_side),
          option("preserve_aspect_ratio", options.preserve_aspect_ratio),
          option("antialias", options.antialias, true)};
}

}  // namespace

Dataset Dataset::resize(std::string_view field, const ResizeOptions& options) const {
  check_resize_options(options);
  const auto infer = [options](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    image::require_pixel_type(dtype);
    const image::Size size = resized(image::size_of_image(shape), options);
    shape = {size.height, size.width, shape[2]};
  };
  const auto apply = [options](Tensor& in, Tensor& out, Random&) {
    const image::Size size = image::size_of_image(in.shape());
    image::resize(in, {.size = size}, resized(size, options), options.antialias, out);
  };
  return add_field_step(
      *this, field,
      {.name = "resize", .arguments = arguments_of(options), .infer = infer, .apply = apply});
}

const ByName resize_by_name("resize", [](const Dataset& input, const Call& call) {
  return input.resize(call.text("field"),
                      {.height = call.integer("height"),
                       .width = call.integer("width"),
                       .shorter_side = call.integer("shorter_side"),
                       .preserve_aspect_ratio = call.flag("preserve_aspect_ratio"),
                       .antialias = call.flag("antialias")});
});

}  // namespace headrace

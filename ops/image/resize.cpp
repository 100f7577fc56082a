#include "lib/image/resize.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

void check_resize_options(const ResizeOptions& options) {
  const std::int64_t height = options.height;
  const std::int64_t width = options.width;
  const std::int64_t shorter_side = options.shorter_side;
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

Dataset Dataset::resize(const FieldNames& images, const ResizeOptions& options) const {
  check_resize_options(options);
  const auto size_after = [options](const image::Size& size) { return resized(size, options); };
  const auto choose = [size_after](const image::Size& size, Random&) {
    const image::Size scaled = size_after(size);
    return image::Scaling{{.size = size}, scaled, {.size = scaled}};
  };
  return add_geometry(*this, {.name = "resize",
                              .arguments = arguments_of(options),
                              .fields = MovedFields::of(images, options),
                              .coverage = Coverage::exact,
                              .sampling = {{options.method, options.antialias}},
                              .allow_reduced_decoding = options.allow_reduced_decoding,
                              .size_after = size_after,
                              .choose = choose});
}

const ByName resize_by_name("resize", [](const Dataset& input, const Call& call) {
  const ResizeOptions options{.height = call.integer("height"),
                              .width = call.integer("width"),
                              .shorter_side = call.integer("shorter_side"),
                              .preserve_aspect_ratio = call.flag("preserve_aspect_ratio"),
                              .antialias = call.flag("antialias"),
                              .method = image::interpolation_named("resize", call.text("method")),
                              .allow_reduced_decoding = call.flag("allow_reduced_decoding")};
  return input.resize(call.texts("field"), with_moved_fields(call, options));
});

}  // namespace headrace

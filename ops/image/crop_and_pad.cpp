// The ops that take a rectangle from an image, or from an image on an endless background.

#include <fmt/format.h>

#include "lib/core/values.hpp"
#include "lib/image/rearrange.hpp"
#include "ops/image/checks.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void check_box_arguments(std::string_view op, const image::Box& box) {
  image::require_target_size(op, box.size);
  const auto allowed = [](std::int64_t offset) {
    return offset >= 0 && offset <= image::max_pixels;
  };
  if (allowed(box.top) && allowed(box.left)) return;
  throw Error(op, fmt::format("the offsets must be from 0 to {}, but they are {} and {}.",
                              image::max_pixels, box.top, box.left));
}

// Throws unless `inner`, moved by the box's offsets, lies within `outer`. A side that varies fits.
void require_fit(const image::Box& inner, const image::Size& outer, std::string_view inner_name,
                 std::string_view outer_name) {
  const auto check = [&](std::int64_t offset, std::int64_t side, std::int64_t room,
                         std::string_view extent) {
    if (side == Shape::varies || room == Shape::varies || offset + side <= room) return;
    throw Error(fmt::format("the {} is {} {}{}, but the {} is only {} {}.", inner_name, side,
                            extent, offset > 0 ? fmt::format(" and starts at {}", offset) : "",
                            outer_name, room, extent));
  };
  check(inner.top, inner.size.height, outer.height, "high");
  check(inner.left, inner.size.width, outer.width, "wide");
}

auto infer_crop(const image::Box& box) {
  return [box](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    require_fit(box, image::size_of_image(shape), "crop", "image");
    shape = {box.size.height, box.size.width, shape[2]};
  };
}

// Throws Error if the type cannot hold the value. The result lasts until this thread's next call.
const Tensor& fill_of_type(DType dtype, const Tensor& value) {
  thread_local Tensor fill;
  convert_values(value, dtype, fill);
  return fill;
}

Arguments arguments_of(const image::Box& box, double value = 0) {
  return {{"offset_height", box.top},
          {"offset_width", box.left},
          {"height", box.size.height},
          {"width", box.size.width},
          option("value", value)};
}

}  // namespace

Dataset Dataset::crop_to_bounding_box(std::string_view field, std::int64_t offset_height,
                                      std::int64_t offset_width, std::int64_t target_height,
                                      std::int64_t target_width) const {
  const image::Box box{offset_height, offset_width, {target_height, target_width}};
  check_box_arguments("crop_to_bounding_box", box);
  const auto apply = [box](Tensor& in, Tensor& out, Random&) { image::crop(in, box, out); };
  return add_field_step(*this, field,
                        {.name = "crop_to_bounding_box",
                         .arguments = arguments_of(box),
                         .infer = infer_crop(box),
                         .apply = apply});
}

Dataset Dataset::random_crop(std::string_view field, std::int64_t height,
                             std::int64_t width) const {
  const image::Size size{height, width};
  image::require_target_size("random_crop", size);
  const auto apply = [size](Tensor& in, Tensor& out, Random& random) {
    const std::int64_t top = random.below(in.shape()[0] - size.height + 1);
    const std::int64_t left = random.below(in.shape()[1] - size.width + 1);
    image::crop(in, {top, left, size}, out);
  };
  return add_field_step(*this, field,
                        {.name = "random_crop",
                         .arguments = {{"height", height}, {"width", width}},
                         .random = true,
                         .infer = infer_crop({.size = size}),
                         .apply = apply});
}

Dataset Dataset::pad_to_bounding_box(std::string_view field, std::int64_t offset_height,
                                     std::int64_t offset_width, std::int64_t target_height,
                                     std::int64_t target_width,
                                     const PadImageOptions& options) const {
  const image::Box box{offset_height, offset_width, {target_height, target_width}};
  check_box_arguments("pad_to_bounding_box", box);
  const Tensor value(options.value);
  const auto infer = [box, value](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    require_fit({box.top, box.left, image::size_of_image(shape)}, box.size, "image", "target");
    fill_of_type(dtype, value);
    shape = {box.size.height, box.size.width, shape[2]};
  };
  const auto apply = [box, value](Tensor& in, Tensor& out, Random&) {
    image::crop_or_pad(in, {-box.top, -box.left, box.size}, fill_of_type(in.dtype(), value), out);
  };
  return add_field_step(*this, field,
                        {.name = "pad_to_bounding_box",
                         .arguments = arguments_of(box, options.value),
                         .infer = infer,
                         .apply = apply});
}

Dataset Dataset::resize_with_crop_or_pad(std::string_view field, std::int64_t target_height,
                                         std::int64_t target_width,
                                         const PadImageOptions& options) const {
  const image::Size size{target_height, target_width};
  image::require_target_size("resize_with_crop_or_pad", size);
  const Tensor value(options.value);
  const auto infer = [size, value](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    fill_of_type(dtype, value);
    shape = {size.height, size.width, shape[2]};
  };
  const auto apply = [size, value](Tensor& in, Tensor& out, Random&) {
    // Division towards zero puts an odd pixel at the end, whether it is cut or added.
    const image::Box box{(in.shape()[0] - size.height) / 2, (in.shape()[1] - size.width) / 2, size};
    image::crop_or_pad(in, box, fill_of_type(in.dtype(), value), out);
  };
  return add_field_step(*this, field,
                        {.name = "resize_with_crop_or_pad",
                         .arguments = {{"height", target_height},
                                       {"width", target_width},
                                       option("value", options.value)},
                         .infer = infer,
                         .apply = apply});
}

const ByName crop_to_bounding_box_by_name("crop_to_bounding_box", [](const Dataset& input,
                                                                     const Call& call) {
  return input.crop_to_bounding_box(call.text("field"), call.integer("offset_height"),
                                    call.integer("offset_width"), call.integer("target_height"),
                                    call.integer("target_width"));
});

const ByName random_crop_by_name("random_crop", [](const Dataset& input, const Call& call) {
  return input.random_crop(call.text("field"), call.integer("height"), call.integer("width"));
});

const ByName pad_to_bounding_box_by_name("pad_to_bounding_box", [](const Dataset& input,
                                                                   const Call& call) {
  return input.pad_to_bounding_box(call.text("field"), call.integer("offset_height"),
                                   call.integer("offset_width"), call.integer("target_height"),
                                   call.integer("target_width"), {.value = call.number("value")});
});

const ByName resize_with_crop_or_pad_by_name("resize_with_crop_or_pad", [](const Dataset& input,
                                                                           const Call& call) {
  return input.resize_with_crop_or_pad(call.text("field"), call.integer("target_height"),
                                       call.integer("target_width"),
                                       {.value = call.number("value")});
});

}  // namespace headrace

// The ops that take a rectangle from an image, or from an image on an endless background.

#include <fmt/format.h>

#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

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

auto size_after_crop(const image::Box& box) {
  return [box](const image::Size& size) {
    require_fit(box, size, "crop", "image");
    return box.size;
  };
}

auto always_cut(const image::Box& box) {
  return [box](const image::Size& size, Random&) { return image::cut_from(size, box); };
}

Arguments arguments_of(const image::Box& box) {
  return {{"offset_height", box.top},
          {"offset_width", box.left},
          {"height", box.size.height},
          {"width", box.size.width}};
}

PadImageOptions pad_image_options(const Call& call) {
  return with_moved_fields(call, PadImageOptions{call.number("value"), call.number("mask_value")});
}

}  // namespace

Dataset Dataset::crop_to_bounding_box(const FieldNames& images, std::int64_t offset_height,
                                      std::int64_t offset_width, std::int64_t target_height,
                                      std::int64_t target_width,
                                      const CropImageOptions& options) const {
  const image::Box box{offset_height, offset_width, {target_height, target_width}};
  check_box_arguments("crop_to_bounding_box", box);
  return add_geometry(*this, {.name = "crop_to_bounding_box",
                              .arguments = arguments_of(box),
                              .fields = MovedFields::of(images, options),
                              .size_after = size_after_crop(box),
                              .choose = always_cut(box)});
}

Dataset Dataset::random_crop(const FieldNames& images, std::int64_t height, std::int64_t width,
                             const CropImageOptions& options) const {
  const image::Size crop{height, width};
  image::require_target_size("random_crop", crop);
  const auto choose = [crop](const image::Size& size, Random& random) {
    const std::int64_t top = random.below(size.height - crop.height + 1);
    const std::int64_t left = random.below(size.width - crop.width + 1);
    return image::cut_from(size, {top, left, crop});
  };
  return add_geometry(*this, {.name = "random_crop",
                              .arguments = {{"height", height}, {"width", width}},
                              .fields = MovedFields::of(images, options),
                              .random = true,
                              .size_after = size_after_crop({.size = crop}),
                              .choose = choose});
}

Dataset Dataset::pad_to_bounding_box(const FieldNames& images, std::int64_t offset_height,
                                     std::int64_t offset_width, std::int64_t target_height,
                                     std::int64_t target_width,
                                     const PadImageOptions& options) const {
  const image::Box box{offset_height, offset_width, {target_height, target_width}};
  check_box_arguments("pad_to_bounding_box", box);
  const auto size_after = [box](const image::Size& size) {
    require_fit({box.top, box.left, size}, box.size, "image", "target");
    return box.size;
  };
  return add_geometry(*this, {.name = "pad_to_bounding_box",
                              .arguments = arguments_of(box),
                              .fields = MovedFields::of(images, options),
                              .coverage = Coverage::all,
                              .value = options.value,
                              .mask_value = options.mask_value,
                              .size_after = size_after,
                              .choose = always_cut({-box.top, -box.left, box.size})});
}

Dataset Dataset::resize_with_crop_or_pad(const FieldNames& images, std::int64_t target_height,
                                         std::int64_t target_width,
                                         const PadImageOptions& options) const {
  const image::Size target{target_height, target_width};
  image::require_target_size("resize_with_crop_or_pad", target);
  const auto choose = [target](const image::Size& size, Random&) {
    // Division towards zero puts an odd pixel at the end, whether it is cut or added.
    return image::cut_from(
        size, {(size.height - target.height) / 2, (size.width - target.width) / 2, target});
  };
  return add_geometry(*this, {.name = "resize_with_crop_or_pad",
                              .arguments = {{"height", target_height}, {"width", target_width}},
                              .fields = MovedFields::of(images, options),
                              .value = options.value,
                              .mask_value = options.mask_value,
                              .size_after = [target](const image::Size&) { return target; },
                              .choose = choose});
}

const ByName crop_to_bounding_box_by_name("crop_to_bounding_box", [](const Dataset& input,
                                                                     const Call& call) {
  return input.crop_to_bounding_box(call.texts("field"), call.integer("offset_height"),
                                    call.integer("offset_width"), call.integer("target_height"),
                                    call.integer("target_width"),
                                    with_moved_fields(call, CropImageOptions()));
});

const ByName random_crop_by_name("random_crop", [](const Dataset& input, const Call& call) {
  return input.random_crop(call.texts("field"), call.integer("height"), call.integer("width"),
                           with_moved_fields(call, CropImageOptions()));
});

const ByName pad_to_bounding_box_by_name("pad_to_bounding_box", [](const Dataset& input,
                                                                   const Call& call) {
  return input.pad_to_bounding_box(call.texts("field"), call.integer("offset_height"),
                                   call.integer("offset_width"), call.integer("target_height"),
                                   call.integer("target_width"), pad_image_options(call));
});

const ByName resize_with_crop_or_pad_by_name("resize_with_crop_or_pad", [](const Dataset& input,
                                                                           const Call& call) {
  return input.resize_with_crop_or_pad(call.texts("field"), call.integer("target_height"),
                                       call.integer("target_width"), pad_image_options(call));
});

}  // namespace headrace

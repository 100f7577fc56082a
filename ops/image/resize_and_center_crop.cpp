// torchvision's Resize and CenterCrop, with their rounding, which pretrained models were scored
// with.

#include "lib/base/checks.hpp"
#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

/// The longer side is rounded down.
image::Size with_shorter_side(const image::Size& size, std::int64_t side) {
  if (size.width <= size.height) return {side * size.height / size.width, side};
  return {side, side * size.width / size.height};
}

/// A crop that falls between two pixels starts at the even one. Padding has its odd pixel at the
/// end.
std::int64_t centred_start(std::int64_t side, std::int64_t crop) {
  const std::int64_t half = (side - crop) / 2;
  return side > crop && (side - crop) % 2 == 1 ? half + half % 2 : half;
}

}  // namespace

Dataset Dataset::resize_and_center_crop(const FieldNames& images,
                                        const ResizeAndCenterCropOptions& options) const {
  constexpr const char* name = "resize_and_center_crop";
  const image::Size crop{options.height, options.width == 0 ? options.height : options.width};
  const std::int64_t side = options.shorter_side;
  check_argument(name, "shorter_side", side, 1);
  image::require_target_size(name, {side, side});
  image::require_target_size(name, crop);
  const auto choose = [side, crop](const image::Size& size, Random&) {
    const image::Size scaled = with_shorter_side(size, side);
    return image::Scaling{
        {.size = size},
        scaled,
        {centred_start(scaled.height, crop.height), centred_start(scaled.width, crop.width), crop}};
  };
  return add_geometry(*this, {.name = name,
                              .arguments = {{"shorter_side", side},
                                            {"height", crop.height},
                                            {"width", crop.width},
                                            option("antialias", options.antialias, true)},
                              .fields = MovedFields::of(images, options),
                              .sampling = {{options.method, options.antialias}},
                              .decodes_only_the_crop = true,
                              .allow_reduced_decoding = options.allow_reduced_decoding,
                              .value = options.value,
                              .mask_value = options.mask_value,
                              .size_after = [crop](const image::Size&) { return crop; },
                              .choose = choose});
}

const ByName resize_and_center_crop_by_name("resize_and_center_crop", [](const Dataset& input,
                                                                         const Call& call) {
  const ResizeAndCenterCropOptions options{
      .shorter_side = call.integer("shorter_side"),
      .height = call.integer("height"),
      .width = call.integer("width"),
      .antialias = call.flag("antialias"),
      .method = image::interpolation_named("resize_and_center_crop", call.text("method")),
      .allow_reduced_decoding = call.flag("allow_reduced_decoding"),
      .value = call.number("value"),
      .mask_value = call.number("mask_value")};
  return input.resize_and_center_crop(call.texts("field"), with_moved_fields(call, options));
});

}  // namespace headrace

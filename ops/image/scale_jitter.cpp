// The large-scale jitter of Ghiasi et al., "Simple copy-paste is a strong data augmentation method
// for instance segmentation" (2021): torchvision's ScaleJitter, and then a crop or padding to size.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

image::Scaling draw_jitter(const image::Size& size, const ScaleJitterOptions& options,
                           Random& random) {
  const auto height = static_cast<double>(size.height);
  const auto width = static_cast<double>(size.width);
  const double fit = std::min(static_cast<double>(options.height) / height,
                              static_cast<double>(options.width) / width);
  const double factor =
      fit * std::lerp(options.min_scale, options.max_scale, double{random.uniform()});
  const auto cut = [](double side) { return static_cast<std::int64_t>(std::max(side, 1.0)); };
  const image::Size scaled{cut(height * factor), cut(width * factor)};
  const std::int64_t top =
      random.below(std::max<std::int64_t>(scaled.height - options.height, 0) + 1);
  const std::int64_t left =
      random.below(std::max<std::int64_t>(scaled.width - options.width, 0) + 1);
  return {{.size = size}, scaled, {top, left, {options.height, options.width}}};
}

}  // namespace

Dataset Dataset::scale_jitter(const FieldNames& images, const ScaleJitterOptions& options) const {
  const image::Size size{options.height, options.width};
  image::require_target_size("scale_jitter", size);
  const double largest =
      std::sqrt(image::max_pixels / static_cast<double>(size.height * size.width));
  if (!(options.min_scale > 0 && options.min_scale <= options.max_scale &&
        options.max_scale <= largest)) {
    throw Error(
        "scale_jitter",
        fmt::format("it needs 0 < min_scale <= max_scale <= {:.4g}, but they are {} and {}.",
                    largest, options.min_scale, options.max_scale));
  }
  const ScaleJitterOptions usual;
  const auto choose = [options](const image::Size& whole, Random& random) {
    return draw_jitter(whole, options, random);
  };
  return add_geometry(*this, {.name = "scale_jitter",
                              .arguments = {{"height", size.height},
                                            {"width", size.width},
                                            option("min_scale", options.min_scale, usual.min_scale),
                                            option("max_scale", options.max_scale, usual.max_scale),
                                            option("antialias", options.antialias, true)},
                              .fields = MovedFields::of(images, options),
                              .random = true,
                              .sampling = {{options.method, options.antialias}},
                              .decodes_only_the_crop = true,
                              .allow_reduced_decoding = options.allow_reduced_decoding,
                              .value = options.value,
                              .mask_value = options.mask_value,
                              .size_after = [size](const image::Size&) { return size; },
                              .choose = choose});
}

const ByName scale_jitter_by_name("scale_jitter", [](const Dataset& input, const Call& call) {
  const ScaleJitterOptions options{
      .height = call.integer("height"),
      .width = call.integer("width"),
      .min_scale = call.number("min_scale"),
      .max_scale = call.number("max_scale"),
      .antialias = call.flag("antialias"),
      .method = image::interpolation_named("scale_jitter", call.text("method")),
      .allow_reduced_decoding = call.flag("allow_reduced_decoding"),
      .value = call.number("value"),
      .mask_value = call.number("mask_value")};
  return input.scale_jitter(call.texts("field"), with_moved_fields(call, options));
});

}  // namespace headrace

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

void check_crop_ranges(const RandomResizedCropOptions& options) {
  const auto ordered = [](double low, double high, double limit) {
    return low > 0 && low <= high && high <= limit;
  };
  if (!ordered(options.min_area, options.max_area, 1)) {
    throw Error("random_resized_crop",
                fmt::format("it needs 0 < min_area <= max_area <= 1, but they are {} and {}.",
                            options.min_area, options.max_area));
  }
  if (!ordered(options.min_aspect_ratio, options.max_aspect_ratio, image::max_pixels)) {
    throw Error("random_resized_crop",
                fmt::format("it needs 0 < min_aspect_ratio <= max_aspect_ratio, but they are {} "
                            "and {}.",
                            options.min_aspect_ratio, options.max_aspect_ratio));
  }
}

// The crop of Szegedy et al., "Going deeper with convolutions" (2014), as torchvision draws it.
image::Box draw_crop(const image::Size& whole, const RandomResizedCropOptions& options,
                     Random& random) {
  const auto height = static_cast<double>(whole.height);
  const auto width = static_cast<double>(whole.width);
  const auto rounded = [](double side) { return std::llround(std::clamp(side, 1.0, 0x1p62)); };
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double share = std::lerp(options.min_area, options.max_area, double{random.uniform()});
    const double ratio =
        std::exp(std::lerp(std::log(options.min_aspect_ratio), std::log(options.max_aspect_ratio),
                           double{random.uniform()}));
    const double area = share * height * width;
    const image::Size size{rounded(std::sqrt(area / ratio)), rounded(std::sqrt(area * ratio))};
    if (size.height > whole.height || size.width > whole.width) continue;
    return {random.below(whole.height - size.height + 1),
            random.below(whole.width - size.width + 1), size};
  }
  // The image is too narrow for most draws: take the largest central part of an allowed shape.
  const image::Size size{
      std::min<std::int64_t>(whole.height, rounded(width / options.min_aspect_ratio)),
      std::min<std::int64_t>(whole.width, rounded(height * options.max_aspect_ratio))};
  return {(whole.height - size.height) / 2, (whole.width - size.width) / 2, size};
}

Arguments arguments_of(const RandomResizedCropOptions& options) {
  const RandomResizedCropOptions usual;
  return {{"height", options.height},
          {"width", options.width},
          option("min_area", options.min_area, usual.min_area),
          option("max_area", options.max_area, usual.max_area),
          option("min_aspect_ratio", options.min_aspect_ratio, usual.min_aspect_ratio),
          option("max_aspect_ratio", options.max_aspect_ratio, usual.max_aspect_ratio),
          option("antialias", options.antialias, usual.antialias)};
}

}  // namespace

Dataset Dataset::random_resized_crop(const FieldNames& images,
                                     const RandomResizedCropOptions& options) const {
  const image::Size size{options.height, options.width};
  image::require_target_size("random_resized_crop", size);
  check_crop_ranges(options);
  const auto choose = [size, options](const image::Size& whole, Random& random) {
    return image::Scaling{draw_crop(whole, options, random), size, {.size = size}};
  };
  return add_geometry(*this, {.name = "random_resized_crop",
                              .arguments = arguments_of(options),
                              .fields = MovedFields::of(images, options),
                              .random = true,
                              .sampling = {{options.method, options.antialias}},
                              .decodes_only_the_crop = true,
                              .allow_reduced_decoding = options.allow_reduced_decoding,
                              .size_after = [size](const image::Size&) { return size; },
                              .choose = choose});
}

const ByName random_resized_crop_by_name("random_resized_crop", [](const Dataset& input,
                                                                   const Call& call) {
  const RandomResizedCropOptions options{
      .height = call.integer("height"),
      .width = call.integer("width"),
      .min_area = call.number("min_area"),
      .max_area = call.number("max_area"),
      .min_aspect_ratio = call.number("min_aspect_ratio"),
      .max_aspect_ratio = call.number("max_aspect_ratio"),
      .antialias = call.flag("antialias"),
      .method = image::interpolation_named("random_resized_crop", call.text("method")),
      .allow_reduced_decoding = call.flag("allow_reduced_decoding")};
  return input.random_resized_crop(call.texts("field"), with_moved_fields(call, options));
});

}  // namespace headrace

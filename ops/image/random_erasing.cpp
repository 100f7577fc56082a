#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/base/distributions.hpp"
#include "lib/core/values.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {
namespace {

void check_erasing_options(const RandomErasingOptions& options) {
  constexpr std::string_view op = "random_erasing";
  check_within(op, "max_area", options.max_area, 0, 1);
  check_within(op, "min_area", options.min_area, 0, options.max_area);
  check_within(op, "max_aspect_ratio", options.max_aspect_ratio, 0.001, 1000);
  check_within(op, "min_aspect_ratio", options.min_aspect_ratio, 0.001, options.max_aspect_ratio);
  if (options.value.empty()) throw Error(op, "value needs one number, or one for each channel.");
  if (options.noise && options.value != RandomErasingOptions().value) {
    throw Error(op, "give either a value or noise.");
  }
}

Tensor erasing_values(const RandomErasingOptions& options, DType dtype) {
  Tensor values;
  convert_values(Tensor(options.value), dtype, values);
  return values;
}

void check_erasable(const RandomErasingOptions& options, DType dtype, const Shape& shape) {
  const std::int64_t channels = require_layout(shape, options.channels_first).channels;
  const std::int64_t given = std::ssize(options.value);
  if (given > 1 && channels > 0 && given != channels) {
    throw Error(
        fmt::format("it has values for {} channels, but {} has {}.", given, shape, channels));
  }
  if (options.noise && !is_floating(dtype)) {
    throw Error(fmt::format("{} cannot hold noise around 0. Call normalize first.", dtype));
  }
  const auto is_whole = [](float value) { return value == std::trunc(value); };
  if (!is_floating(dtype) && !std::ranges::all_of(options.value, is_whole)) {
    throw Error(fmt::format("value must be whole numbers for {}.", dtype));
  }
  erasing_values(options, dtype);
}

// That of Zhong et al., "Random erasing data augmentation" (2017), as torchvision draws it.
std::optional<image::Box> draw_erased_box(const image::Size& whole,
                                          const RandomErasingOptions& options, Random& random) {
  const auto draw = [&](double low, double high) {
    return std::lerp(low, high, double{random.uniform()});
  };
  const auto pixels = static_cast<double>(whole.height * whole.width);
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = pixels * draw(options.min_area, options.max_area);
    const double ratio =
        std::exp(draw(std::log(options.min_aspect_ratio), std::log(options.max_aspect_ratio)));
    const image::Size size{std::llround(std::sqrt(area * ratio)),
                           std::llround(std::sqrt(area / ratio))};
    if (size.height >= whole.height || size.width >= whole.width) continue;
    return image::Box{random.below(whole.height - size.height + 1),
                      random.below(whole.width - size.width + 1), size};
  }
  return std::nullopt;
}

/// Sets the box in one frame to `value_of(channel)`. The order of the calls does not depend on
/// where the channels are.
template <class T, class ValueOf>
void fill_box(T* frame, const image::Layout& layout, const image::Box& box, ValueOf value_of) {
  const std::int64_t step = layout.adjacent_values();
  const std::int64_t channel_step =
      layout.channels_first ? layout.size.height * layout.size.width : 1;
  for (std::int64_t channel = 0; channel < layout.channels; ++channel) {
    for (std::int64_t y = box.top; y < box.top + box.size.height; ++y) {
      T* row = frame + channel * channel_step + (y * layout.size.width + box.left) * step;
      for (std::int64_t x = 0; x < box.size.width; ++x) row[x * step] = value_of(channel);
    }
  }
}

template <class T>
void erase_in_frame(T* frame, const image::Layout& layout, const image::Box& box,
                    std::span<const T> values, bool noise, Random random) {
  if constexpr (Floating<T>) {
    if (noise) {
      static const std::vector<T> table(normal_table().begin(), normal_table().end());
      fill_box(frame, layout, box,
               [&](std::int64_t) { return table[random.bits() % normal_table_size]; });
      return;
    }
  }
  fill_box(frame, layout, box,
           [&](std::int64_t channel) { return values[values.size() > 1 ? channel : 0]; });
}

void erase_at_random(const RandomErasingOptions& options, Tensor& image, Random random) {
  const image::Layout layout = require_layout(image.shape(), options.channels_first);
  const std::optional<image::Box> box = draw_erased_box(layout.size, options, random);
  if (!box) return;
  const Tensor values = erasing_values(options, image.dtype());
  const std::size_t length = layout.size.height * layout.size.width * layout.channels;
  with_type(image.dtype(), [&]<class T>(std::type_identity<T>) {
    for (std::span<T> rest = image.values<T>(); !rest.empty(); rest = rest.subspan(length)) {
      erase_in_frame(rest.data(), layout, *box, values.values<T>(), options.noise, random);
    }
  });
}

}  // namespace

Dataset Dataset::random_erasing(const FieldNames& images,
                                const RandomErasingOptions& options) const {
  check_erasing_options(options);
  const RandomErasingOptions usual;
  const Arguments arguments{
      option("probability", options.probability, usual.probability),
      option("min_area", options.min_area, usual.min_area),
      option("max_area", options.max_area, usual.max_area),
      option("min_aspect_ratio", options.min_aspect_ratio, usual.min_aspect_ratio),
      option("max_aspect_ratio", options.max_aspect_ratio, usual.max_aspect_ratio),
      option("value", options.value, usual.value),
      option("noise", options.noise),
      option("channels_first", options.channels_first)};
  return add_colour_step(*this, images,
                         {.name = "random_erasing",
                          .arguments = arguments,
                          .probability = options.probability,
                          .infer = std::bind_front(check_erasable, options),
                          .change = std::bind_front(erase_at_random, options)});
}

const ByName random_erasing_by_name("random_erasing", [](const Dataset& input, const Call& call) {
  return input.random_erasing(call.texts("field"),
                              {.probability = call.number("probability"),
                               .min_area = call.number("min_area"),
                               .max_area = call.number("max_area"),
                               .min_aspect_ratio = call.number("min_aspect_ratio"),
                               .max_aspect_ratio = call.number("max_aspect_ratio"),
                               .value = call.numbers("value"),
                               .noise = call.flag("noise"),
                               .channels_first = call.flag_if_given("channels_first")});
});

}  // namespace headrace

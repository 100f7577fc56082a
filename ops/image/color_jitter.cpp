#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/image/colour.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {
namespace {

struct JitteredQuality {
  bool changes_nothing() const { return low == neutral && high == neutral; }

  const char* name;
  void (*adjust)(Tensor& image, float amount);
  float neutral;
  float low = 0;
  float high = 0;
};

JitteredQuality with_range(JitteredQuality quality, const Jitter& jitter) {
  const bool is_factor = quality.neutral == 1;
  const double least = is_factor ? 0 : -0.5;
  const double most = is_factor ? 100 : 0.5;
  check_within("color_jitter", quality.name, jitter.spread, 0, most - quality.neutral);
  const auto [low, high] = jitter.range.value_or(
      std::pair(std::max(quality.neutral - jitter.spread, least), quality.neutral + jitter.spread));
  if (!(least <= low && low <= high && high <= most)) {
    throw Error("color_jitter",
                fmt::format("{} must be a range within {} to {}, lowest first, not {} to {}.",
                            quality.name, least, most, low, high));
  }
  quality.low = static_cast<float>(low);
  quality.high = static_cast<float>(high);
  return quality;
}

// Each comes once, in a uniformly random order.
void jitter_colours(std::array<JitteredQuality, 4> qualities, Tensor& image, Random random) {
  for (std::int64_t done = 0; done < std::ssize(qualities); ++done) {
    JitteredQuality& next = qualities[done];
    std::swap(next, qualities[done + random.below(std::ssize(qualities) - done)]);
    if (!next.changes_nothing()) next.adjust(image, random.uniform(next.low, next.high));
  }
}

Jitter jitter_in(const Call& call, const char* name) {
  const Tensor given = call.tensor(name);
  const std::span<const double> numbers = given.values<double>();
  if (numbers.size() == 1) return numbers[0];
  if (numbers.size() == 2) return {numbers[0], numbers[1]};
  throw Error("color_jitter", fmt::format("{} must be one number, or a range of two.", name));
}

}  // namespace

Dataset Dataset::color_jitter(const FieldNames& images, const ColorJitterOptions& options) const {
  const std::array qualities{
      with_range({"brightness", image::adjust_brightness, 1}, options.brightness),
      with_range({"contrast", image::adjust_contrast, 1}, options.contrast),
      with_range({"saturation", image::adjust_saturation, 1}, options.saturation),
      with_range({"hue", image::adjust_hue, 0}, options.hue)};
  Arguments arguments;
  for (const JitteredQuality& quality : qualities) {
    arguments.push_back(option(quality.name, std::vector{quality.low, quality.high},
                               {quality.neutral, quality.neutral}));
  }
  arguments.push_back(option("probability", options.probability, 1));
  return add_colour_step(*this, images,
                         {.name = "color_jitter",
                          .arguments = arguments,
                          .probability = options.probability,
                          .change = std::bind_front(jitter_colours, qualities)});
}

const ByName color_jitter_by_name("color_jitter", [](const Dataset& input, const Call& call) {
  return input.color_jitter(call.texts("field"), {.brightness = jitter_in(call, "brightness"),
                                                  .contrast = jitter_in(call, "contrast"),
                                                  .saturation = jitter_in(call, "saturation"),
                                                  .hue = jitter_in(call, "hue"),
                                                  .probability = call.number("probability")});
});

}  // namespace headrace

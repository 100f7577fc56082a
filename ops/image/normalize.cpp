#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "lib/core/values.hpp"
#include "ops/image/checks.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

// Calls `function` with the values of a uint8 or float32 tensor.
template <class Function>
void with_pixels(const Tensor& tensor, Function function) {
  if (tensor.dtype() == DType::uint8) {
    function(tensor.values<std::uint8_t>());
  } else {
    function(tensor.values<float>());
  }
}

// `mean` and `stddev` are equally long, and repeat along the values.
template <class T>
void standardize(std::span<const T> values, std::span<const float> mean,
                 std::span<const float> stddev, std::span<float> out) {
  for (std::size_t start = 0; start < values.size(); start += mean.size()) {
    const std::size_t count = std::min(mean.size(), values.size() - start);
    for (std::size_t i = 0; i < count; ++i) {
      out[start + i] = (static_cast<float>(values[start + i]) - mean[i]) / stddev[i];
    }
  }
}

// Enough pixels' worth of the channels' figures that the compiler's vectors can run along them.
constexpr std::size_t standardized_run = 256;

std::vector<float> repeated_for_run(const std::vector<float>& figures, std::size_t channels) {
  std::vector<float> run(std::max<std::size_t>(standardized_run / channels, 1) * channels);
  for (std::size_t i = 0; i < run.size(); ++i) run[i] = figures[i % figures.size()];
  return run;
}

void check_normalize_arguments(const std::vector<float>& mean, const std::vector<float>& stddev) {
  const std::size_t fewer = std::min(mean.size(), stddev.size());
  if (fewer == 0 || (fewer > 1 && mean.size() != stddev.size())) {
    throw Error("normalize", fmt::format("mean and stddev need one number each, or one for each "
                                         "channel, but they have {} and {}.",
                                         mean.size(), stddev.size()));
  }
  if (!std::ranges::all_of(mean, [](float value) { return std::isfinite(value); }) ||
      !std::ranges::all_of(stddev, [](float value) { return std::isnormal(value); })) {
    throw Error("normalize", "mean and stddev must be finite, and stddev must not be 0.");
  }
}

template <class T>
void standardize_by_own_figures(std::span<const T> values, std::span<float> out) {
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  double sum = 0;
  for (const T value : values) sum += value;
  const double average = sum / count;
  double squares = 0;
  for (const T value : values) squares += (value - average) * (value - average);

  std::array<float, standardized_run> mean{};
  std::array<float, standardized_run> stddev{};
  mean.fill(static_cast<float>(average));
  // TensorFlow's floor, which keeps a blank image from dividing by zero.
  stddev.fill(static_cast<float>(std::sqrt(std::max(squares, 1.0) / count)));
  standardize<T>(values, mean, stddev, out);
}

}  // namespace

Dataset Dataset::normalize(std::string_view field, const std::vector<float>& mean,
                           const std::vector<float>& stddev) const {
  check_normalize_arguments(mean, stddev);
  const std::size_t channels = std::max(mean.size(), stddev.size());
  const auto infer = [channels](DType& dtype, Shape& shape) {
    image::require_pixel_type(dtype);
    const std::int64_t last = shape.rank() == 0 ? 1 : shape[shape.rank() - 1];
    if (channels > 1 && last != Shape::varies && std::cmp_not_equal(last, channels)) {
      throw Error(fmt::format("it has figures for {} channels, but the last dimension of {} is {}.",
                              channels, shape, last));
    }
    dtype = DType::float32;
  };
  const auto apply = [means = repeated_for_run(mean, channels),
                      stddevs = repeated_for_run(stddev, channels)](Tensor& in, Tensor& out,
                                                                    Random&) {
    with_pixels(in, [&](auto values) {
      standardize(values, means, stddevs, out.reset<float>(in.shape()));
    });
  };
  const Arguments arguments{{"mean", mean}, {"stddev", stddev}};
  return add_field_step(
      *this, field, {.name = "normalize", .arguments = arguments, .infer = infer, .apply = apply});
}

Dataset Dataset::per_image_standardization(std::string_view field) const {
  const auto infer = [](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    image::require_pixel_type(dtype);
    dtype = DType::float32;
  };
  const auto apply = [](Tensor& in, Tensor& out, Random&) {
    with_pixels(
        in, [&](auto values) { standardize_by_own_figures(values, out.reset<float>(in.shape())); });
  };
  return add_field_step(*this, field,
                        {.name = "per_image_standardization", .infer = infer, .apply = apply});
}

const ByName normalize_by_name("normalize", [](const Dataset& input, const Call& call) {
  return input.normalize(call.text("field"), call.numbers("mean"), call.numbers("stddev"));
});

const ByName per_image_standardization_by_name("per_image_standardization", [](const Dataset& input,
                                                                               const Call& call) {
  return input.per_image_standardization(call.text("field"));
});

}  // namespace headrace

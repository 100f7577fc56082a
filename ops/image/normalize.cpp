#include "ops/image/normalize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "lib/core/values.hpp"
#include "lib/image/standardize.hpp"
#include "ops/image/checks.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void check_normalization(const Normalization& normalization) {
  const auto& [mean, stddev, dtype] = normalization;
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
  if (dtype != DType::float32 && dtype != DType::float16 && dtype != DType::bfloat16) {
    throw Error("normalize",
                fmt::format("dtype must be float32, float16 or bfloat16, not {}.", dtype));
  }
}

std::size_t channels_in(const Normalization& normalization) {
  return std::max(normalization.mean.size(), normalization.stddev.size());
}

/// Throws Error, as cast() does, if a number has become infinite only by being made a float16.
void check_for_overflow(const Normalization& normalization, const Tensor& in, Tensor& out) {
  const auto is_not_finite = [](Float16 value) { return (value.bits & 0x7c00U) == 0x7c00U; };
  if (std::ranges::count_if(out.values<Float16>(), is_not_finite) == 0) return;
  Tensor wide(DType::float32, in.shape());
  Normalizer({normalization.mean, normalization.stddev}, 1).write(in, wide.bytes().data());
  convert_values(wide, DType::float16, out);
}

template <class T>
Normalization own_figures_of(std::span<const T> values) {
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  double sum = 0;
  for (const T value : values) sum += value;
  const double average = sum / count;
  double squares = 0;
  for (const T value : values) squares += (value - average) * (value - average);
  // TensorFlow's floor, which keeps a blank image from dividing by zero.
  return {{static_cast<float>(average)},
          {static_cast<float>(std::sqrt(std::max(squares, 1.0) / count))}};
}

}  // namespace

bool Normalization::may_overflow(DType from) const {
  if (dtype != DType::float16) return false;
  if (from != DType::uint8) return true;
  const auto size = [](float value) { return std::abs(value); };
  const float furthest = 255 + size(std::ranges::max(mean, {}, size));
  return std::isinf(static_cast<float>(Float16(furthest / std::ranges::min(stddev, {}, size))));
}

Normalizer::Normalizer(const Normalization& normalization, std::size_t plane_size)
    : dtype_(normalization.dtype), plane_size_(plane_size) {
  const std::size_t channels = channels_in(normalization);
  const std::size_t planes = plane_size > 1 ? channels : 1;
  const std::size_t in_turn = channels / planes;
  const std::size_t length = in_turn * (in_turn <= 4 ? 256 : (255 + in_turn) / in_turn);
  for (std::size_t plane = 0; plane < planes; ++plane) {
    Run& run = runs_.emplace_back();
    for (std::size_t i = 0; i < length; ++i) {
      const std::size_t channel = plane + i % in_turn;
      run.mean.push_back(normalization.mean[channel % normalization.mean.size()]);
      run.stddev.push_back(normalization.stddev[channel % normalization.stddev.size()]);
    }
  }
}

void Normalizer::write(const Tensor& values, std::byte* to) const {
  const std::size_t count = runs_.size() > 1 ? plane_size_ : values.size();
  for (std::size_t done = 0; done < values.size(); done += count) {
    const Run& run = runs_[done / count % runs_.size()];
    image::standardize({values.dtype(), values.bytes().data() + done * width_of(values.dtype())},
                       count, run.mean, run.stddev, {dtype_, to + done * width_of(dtype_)});
  }
}

Dataset Dataset::normalize(std::string_view field, const std::vector<float>& mean,
                           const std::vector<float>& stddev,
                           const NormalizeOptions& options) const {
  const Normalization normalization{mean, stddev, options.dtype};
  check_normalization(normalization);
  const auto infer = [channels = channels_in(normalization), options](DType& dtype, Shape& shape) {
    image::require_level_type(dtype);
    const std::int64_t last = shape.rank() == 0 ? 1 : shape[shape.rank() - 1];
    if (channels > 1 && last != Shape::varies && std::cmp_not_equal(last, channels)) {
      throw Error(fmt::format("it has figures for {} channels, but the last dimension of {} is {}.",
                              channels, shape, last));
    }
    dtype = options.dtype;
  };
  const auto apply = [normalization, normalizer = Normalizer(normalization, 1)](
                         Tensor& in, Tensor& out, Random&) {
    out.reset(normalization.dtype, in.shape());
    normalizer.write(in, out.bytes().data());
    if (normalization.may_overflow(in.dtype())) check_for_overflow(normalization, in, out);
  };
  return add_field_step(*this, field,
                        {.name = "normalize",
                         .arguments = {{"mean", mean},
                                       {"stddev", stddev},
                                       option("dtype", options.dtype, DType::float32)},
                         .infer = infer,
                         .apply = apply,
                         .details = normalization});
}

Dataset Dataset::per_image_standardization(std::string_view field) const {
  const auto infer = [](DType& dtype, Shape& shape) {
    image::require_image(dtype, shape);
    image::require_pixel_type(dtype);
    dtype = DType::float32;
  };
  const auto apply = [](Tensor& in, Tensor& out, Random&) {
    const Normalization own = in.dtype() == DType::uint8
                                  ? own_figures_of(std::as_const(in).values<std::uint8_t>())
                                  : own_figures_of(std::as_const(in).values<float>());
    out.reset(DType::float32, in.shape());
    Normalizer(own, 1).write(in, out.bytes().data());
  };
  return add_field_step(*this, field,
                        {.name = "per_image_standardization", .infer = infer, .apply = apply});
}

const ByName normalize_by_name("normalize", [](const Dataset& input, const Call& call) {
  return input.normalize(call.text("field"), call.numbers("mean"), call.numbers("stddev"),
                         {.dtype = call.dtype("dtype")});
});

const ByName per_image_standardization_by_name("per_image_standardization", [](const Dataset& input,
                                                                               const Call& call) {
  return input.per_image_standardization(call.text("field"));
});

}  // namespace headrace

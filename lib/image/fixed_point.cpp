#include "lib/image/fixed_point.hpp"

#include <type_traits>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/image/fixed_point.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Knowing the number of taps unrolls the loops over them.
template <std::int64_t Count>
using KnownTaps = std::integral_constant<std::int64_t, Count>;

// Returns where a vector no longer fits.
template <class D, class Taps>
HWY_INLINE std::int64_t mix_from(D d, std::int64_t x, const std::uint8_t* rows, std::int64_t pitch,
                                 const std::int16_t* HWY_RESTRICT weights, Taps taps,
                                 std::int64_t length, std::int16_t* HWY_RESTRICT out) {
  const hn::Rebind<std::uint8_t, D> bytes;
  for (const auto lanes = static_cast<std::int64_t>(hn::Lanes(d)); x + lanes <= length;
       x += lanes) {
    auto sum = hn::Zero(d);
    for (std::int64_t k = 0; k < taps; ++k) {
      const auto values =
          hn::ShiftLeft<7>(hn::PromoteTo(d, hn::LoadU(bytes, rows + k * pitch + x)));
      sum = hn::Add(sum, hn::MulFixedPoint15(values, hn::Set(d, weights[4 * k])));
    }
    hn::StoreU(sum, d, out + x);
  }
  return x;
}

void mix_fixed_rows_here(const std::uint8_t* rows, std::int64_t pitch, FixedFilter filter,
                         std::int64_t y, std::int64_t length, std::int16_t* out) {
  const hn::ScalableTag<std::int16_t> d;
  const auto [first, count] = filter.spans[y];
  const std::int16_t* weights = filter.weights + 4 * y * filter.taps;
  rows += first * pitch;
  const std::int64_t done = count == 2
                                ? mix_from(d, 0, rows, pitch, weights, KnownTaps<2>(), length, out)
                                : mix_from(d, 0, rows, pitch, weights, count, length, out);
  mix_from(hn::CappedTag<std::int16_t, 1>(), done, rows, pitch, weights, count, length, out);
}

// A pixel's channels fill one vector. Spare lanes land on the next pixel, which is written later.
template <class Taps>
HWY_INLINE void filter_pixels(const std::int16_t* row, std::int64_t channels, FixedFilter filter,
                              Taps taps, std::int64_t width, std::int16_t* out) {
  const hn::CappedTag<std::int16_t, kernel_slack> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  for (std::int64_t channel = 0; channel < channels; channel += lanes) {
#pragma GCC unroll 2
    for (std::int64_t x = 0; x < width; ++x) {
      const std::int16_t* input = row + filter.spans[x].first * channels + channel;
      const std::int16_t* weights = filter.weights + 4 * x * taps;
      auto sum = hn::Zero(d);
      for (std::int64_t k = 0; k < taps; ++k) {
        sum = hn::Add(sum, hn::MulFixedPoint15(hn::LoadU(d, input + k * channels),
                                               hn::LoadU(d, weights + 4 * k)));
      }
      hn::StoreU(sum, d, out + x * channels + channel);
    }
  }
}

void filter_fixed_row_here(const std::int16_t* row, std::int64_t channels, FixedFilter filter,
                           std::int64_t width, std::int16_t* out) {
  if (filter.taps == 2) {
    filter_pixels(row, channels, filter, KnownTaps<2>(), width, out);
  } else if (filter.taps == 3) {
    filter_pixels(row, channels, filter, KnownTaps<3>(), width, out);
  } else if (filter.taps == 4) {
    filter_pixels(row, channels, filter, KnownTaps<4>(), width, out);
  } else {
    filter_pixels(row, channels, filter, filter.taps, width, out);
  }
}

void round_fixed_to_bytes_here(const std::int16_t* HWY_RESTRICT values, std::int64_t count,
                               std::uint8_t* HWY_RESTRICT out) {
  const hn::CappedTag<std::int16_t, 8> d;  // Narrowing wider vectors must cross their halves.
  const hn::Rebind<std::uint8_t, decltype(d)> bytes;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t i = 0;
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes) {
    const auto raised = hn::Add(hn::LoadU(d, values + i), hn::Set(d, 64));
    hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRight<7>(raised)), bytes, out + i);
  }
  for (; i < count; ++i) out[i] = static_cast<std::uint8_t>((values[i] + 64) / 128);
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(mix_fixed_rows_here);
HWY_EXPORT(filter_fixed_row_here);
HWY_EXPORT(round_fixed_to_bytes_here);

void mix_fixed_rows(const std::uint8_t* rows, std::int64_t pitch, const FixedFilter& filter,
                    std::int64_t y, std::int64_t length, std::int16_t* out) {
  HWY_DYNAMIC_DISPATCH(mix_fixed_rows_here)(rows, pitch, filter, y, length, out);
}

void filter_fixed_row(const std::int16_t* row, std::int64_t channels, const FixedFilter& filter,
                      std::int64_t width, std::int16_t* out) {
  HWY_DYNAMIC_DISPATCH(filter_fixed_row_here)(row, channels, filter, width, out);
}

void round_fixed_to_bytes(const std::int16_t* values, std::int64_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(round_fixed_to_bytes_here)(values, count, out);
}

}  // namespace headrace::image
#endif

#pragma once

// The steps of scaling in 16-bit integers, which is faster than in floats. Values are in
// 128ths and weights in 32,768ths, so a few taps stay within a tenth of a level of the exact
// result.

#include <cstdint>

#include "lib/image/kernels.hpp"

namespace headrace::image {

constexpr std::int64_t most_fixed_taps = 6;

/// Every output has `taps` weights, and each weight is there four times, once for each channel.
struct FixedFilter {
  const FilterSpan* spans = nullptr;
  const std::int16_t* weights = nullptr;
  std::int64_t taps = 0;
};

/// Output `y` of a filter down rows of `length` values that start `pitch` apart.
void mix_fixed_rows(const std::uint8_t* rows, std::int64_t pitch, const FixedFilter& filter,
                    std::int64_t y, std::int64_t length, std::int16_t* out);

/// Filters a row of pixels of up to four channels into `width` pixels. Both rows need kernel_slack.
void filter_fixed_row(const std::int16_t* row, std::int64_t channels, const FixedFilter& filter,
                      std::int64_t width, std::int16_t* out);

void round_fixed_to_bytes(const std::int16_t* values, std::int64_t count, std::uint8_t* out);

}  // namespace headrace::image

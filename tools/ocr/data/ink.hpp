#pragma once

// Telling ink from paper, and measuring it.

#include <array>
#include <cstdint>
#include <span>

namespace headrace::ocr {

inline constexpr float full_ink = 255;

/// 1 for half of full ink or more, and else 0.
constexpr int solid(std::uint8_t ink) { return ink >> 7U; }

/// The ink of each grey level. Two-means clustering parts the levels into dark and light, and the
/// dark ones are ink unless they cover most of the image.
std::array<std::uint8_t, 256> ink_by_level(std::span<const std::uint8_t> grey);

/// The first place by which `share` of a histogram's total has been seen, between its bins' edges.
float quantile(std::span<const double> histogram, double share);

/// How many rows a line's text takes, from the ink in each row. There must be some.
float band_height(std::span<const double> profile);

}  // namespace headrace::ocr

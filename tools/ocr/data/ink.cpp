#include "ocr/data/ink.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace headrace::ocr {
namespace {

/// Most neighbours are equal, so with a single table each count would wait for the one before.
std::array<double, 256> count_levels(std::span<const std::uint8_t> grey) {
  constexpr std::size_t tables = 8;
  std::array<std::array<std::uint32_t, 256>, tables> parts{};
  for (std::size_t i = 0; i < grey.size(); ++i) ++parts[i % tables][grey[i]];
  std::array<double, 256> counts{};
  for (const auto& part : parts) std::ranges::transform(counts, part, counts.begin(), std::plus());
  return counts;
}

}  // namespace

std::array<std::uint8_t, 256> ink_by_level(std::span<const std::uint8_t> grey) {
  const std::array<double, 256> counts = count_levels(grey);
  struct Cluster {
    double pixels = 0;
    double mean = 0;
  };
  const auto cluster = [&](int first, int end) {
    Cluster found;
    for (int level = first; level < end; ++level) {
      found.pixels += counts[level];
      found.mean += counts[level] * level;
    }
    found.mean /= std::max(found.pixels, 1.0);
    return found;
  };
  Cluster dark;
  Cluster light;
  double boundary = cluster(0, 256).mean;
  for (int round = 0; round < 8; ++round) {
    dark = cluster(0, static_cast<int>(boundary) + 1);
    light = cluster(static_cast<int>(boundary) + 1, 256);
    if (light.pixels == 0) return {};
    boundary = (dark.mean + light.mean) / 2;
  }
  const bool negative = dark.pixels > 2 * light.pixels;
  const double paper = negative ? dark.mean : light.mean;
  // The floor keeps the grain of blank paper from being raised to ink.
  const double contrast = std::max(1.15 * (light.mean - dark.mean), 24.0) * (negative ? 1 : -1);
  std::array<std::uint8_t, 256> ink{};
  for (int level = 0; level < 256; ++level) {
    ink[level] = std::lround(full_ink * std::clamp((level - paper) / contrast, 0.0, 1.0));
  }
  return ink;
}

float quantile(std::span<const double> histogram, double share) {
  double left = share * std::accumulate(histogram.begin(), histogram.end(), 0.0);
  std::size_t bin = 0;
  while (histogram[bin] < left) left -= histogram[bin++];
  return static_cast<float>(static_cast<double>(bin) + left / histogram[bin]);
}

// The bulk of the ink gives a size that ascenders hardly change. The band then grows until it holds
// nearly all the ink, as scripts with a heavy baseline or headline need.
float band_height(std::span<const double> profile) {
  return std::max(2.3F * (quantile(profile, 0.85) - quantile(profile, 0.15)),
                  quantile(profile, 0.996) - quantile(profile, 0.004));
}

}  // namespace headrace::ocr

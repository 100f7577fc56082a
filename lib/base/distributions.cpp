#include "lib/base/distributions.hpp"

#include <cmath>
#include <numbers>

namespace headrace {
namespace {

double draw_log_of_uniform(Random& random) {
  return std::log(static_cast<double>((random.bits() >> 11U) + 1) * 0x1p-53);
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000). With a small shape,
// the number itself would underflow.
double draw_log_of_gamma(double shape, Random& random) {
  if (shape < 1) {
    const double shrinking = draw_log_of_uniform(random) / shape;
    return shrinking + draw_log_of_gamma(shape + 1, random);
  }
  const double scale = shape - 1.0 / 3;
  while (true) {
    const double normal = random.normal();
    const double root = 1 + normal / std::sqrt(9 * scale);
    if (root <= 0) continue;
    const double cube = root * root * root;
    if (draw_log_of_uniform(random) < normal * normal / 2 + scale * (1 - cube + std::log(cube))) {
      return std::log(scale * cube);
    }
  }
}

// By Newton's method, which from 0 never overshoots.
double normal_quantile(double share) {
  double x = 0;
  for (int step = 0; step < 16; ++step) {
    const double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
    x -= (std::erfc(-x / std::numbers::sqrt2) / 2 - share) / density;
  }
  return x;
}

}  // namespace

float draw_beta(double alpha, Random& random) {
  const double own = draw_log_of_gamma(alpha, random);
  const double other = draw_log_of_gamma(alpha, random);
  return static_cast<float>(1 / (1 + std::exp(other - own)));
}

const std::array<float, normal_table_size>& normal_table() {
  static const auto table = [] {
    std::array<float, normal_table_size> values{};
    for (std::size_t i = 0; i < values.size() / 2; ++i) {
      values[i] =
          static_cast<float>(normal_quantile((static_cast<double>(i) + 0.5) / normal_table_size));
      values[values.size() - 1 - i] = -values[i];
    }
    return values;
  }();
  return table;
}

}  // namespace headrace

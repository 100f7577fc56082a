#include <fmt/format.h>

#include <cmath>
#include <headrace/error.hpp>
#include <headrace/random.hpp>
#include <numbers>

namespace headrace {

float Random::uniform(float low, float high) {
  // Storing the product rounds it, even where link-time optimisation could fuse it with the sum.
  const volatile float offset = (high - low) * uniform();
  return low + offset;
}

float Random::normal() {
  // Box and Muller's transform. Working in double hides the last-bit differences between maths
  // libraries, which rounding to float almost never lets through.
  const double above_zero = static_cast<double>((bits() >> 11U) + 1) * 0x1p-53;
  const double turn = static_cast<double>(bits() >> 11U) * 0x1p-53;
  return static_cast<float>(std::sqrt(-2 * std::log(above_zero)) *
                            std::cos(2 * std::numbers::pi * turn));
}

void Random::throw_bad_limit(std::int64_t limit) {
  throw Error(fmt::format("Random::below needs a positive limit, not {}.", limit));
}

}  // namespace headrace

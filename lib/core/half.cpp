#include <algorithm>
#include <bit>
#include <cmath>
#include <headrace/half.hpp>

namespace headrace {
namespace {

template <int FractionBits>
std::uint16_t round_to_16_bits(double value) {
  constexpr int bias = (1 << (14 - FractionBits)) - 1;
  constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << FractionBits;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63U << 15U;
  if (std::isnan(value)) return sign | infinity | 1U << (FractionBits - 1);

  // Below the smallest normal number, each step down in the exponent drops one more bit.
  const int exponent = static_cast<int>(bits >> 52U & 0x7ffU) - 1023 + bias;
  const int dropped = std::min(52 - FractionBits + std::max(1 - exponent, 0), 54);
  const std::uint64_t significand = bits << 12U >> 12U | std::uint64_t{1} << 52U;
  const std::uint64_t is_odd = significand >> dropped & 1U;
  const std::uint64_t rounded =
      (significand + (std::uint64_t{1} << (dropped - 1)) - 1 + is_odd) >> dropped;

  // The leading bit, and any carry, add to the exponent.
  const std::uint64_t below = std::max(exponent - 1, 0);
  return sign | std::min((below << FractionBits) + rounded, infinity);
}

}  // namespace

Float16::Float16(double value) : bits(round_to_16_bits<10>(value)) {}

Float16::operator float() const {
  const std::uint32_t exponent = bits >> 10U & 0x1fU;
  const std::uint32_t fraction = bits & 0x3ffU;
  const std::uint32_t wider_exponent = exponent == 0x1fU ? 0xffU : exponent + (127 - 15);
  const float size = exponent == 0 ? static_cast<float>(fraction) * 0x1p-24F
                                   : std::bit_cast<float>(wider_exponent << 23U | fraction << 13U);
  return (bits & 0x8000U) == 0 ? size : -size;
}

BFloat16::BFloat16(double value) : bits(round_to_16_bits<7>(value)) {}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

}  // namespace headrace

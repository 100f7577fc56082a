#pragma once

#include <cstdint>
#include <headrace/export.hpp>

namespace headrace {

// Floating-point numbers of 16 bits, for storage: compute with them as floats. Making one rounds to
// the nearest, with ties to even, and gives infinity for what is too large.

/// IEEE 754's binary16, with 5 bits of exponent.
struct HEADRACE_API Float16 {
  Float16() = default;
  explicit Float16(double value);
  operator float() const;

  std::uint16_t bits = 0;
};

/// The upper half of a float32, with 8 bits of exponent.
struct HEADRACE_API BFloat16 {
  BFloat16() = default;
  explicit BFloat16(double value);
  operator float() const;

  std::uint16_t bits = 0;
};

}  // namespace headrace

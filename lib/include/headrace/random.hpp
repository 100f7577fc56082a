#pragma once

#include <cstdint>
#include <headrace/export.hpp>

namespace headrace {

/// A counter-based generator: draw n is a hash of the seed and n, so making one costs nothing. Its
/// sequences are fixed for all releases, because saved positions depend on them. Not for secrets.
class HEADRACE_API Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent generator for each number. This one is unchanged.
  Random child(std::uint64_t number) const {
    return Random(mix(mix(state_ ^ branch) + number * step));
  }

  /// 64 random bits.
  std::uint64_t bits() { return mix(state_ += step); }

  /// An integer in [0, limit). Throws Error unless the limit is positive.
  std::int64_t below(std::int64_t limit) {
    if (limit <= 0) throw_bad_limit(limit);
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::int64_t>((Wide{bits()} * static_cast<std::uint64_t>(limit)) >> 64U);
  }

  /// In [0, 1).
  float uniform() { return static_cast<float>(bits() >> 40U) * 0x1p-24F; }

  /// Between low and high. It is not inline, so your compiler's flags cannot change its rounding.
  float uniform(float low, float high);

  /// Mean 0, standard deviation 1.
  float normal();

 private:
  // SplitMix64's increment and output function (Steele, Lea and Flood, 2014).
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t mix(std::uint64_t value) {
    value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
    return value ^ (value >> 31U);
  }

  // Any odd constant would do. It keeps a child of seed 0 away from mix's fixed point at 0.
  static constexpr std::uint64_t branch = 0x6865616472616365 | 1U;

  [[noreturn]] static void throw_bad_limit(std::int64_t limit);

  std::uint64_t state_;
};

}  // namespace headrace

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <headrace/random.hpp>

namespace headrace {

/// A random bijection on [0, size) that takes no memory: a Feistel network on the next power of
/// four, applied again until the result is in range.
class Permutation {
 public:
  Permutation(std::int64_t size, Random random)
      : size_(size),
        half_bits_(
            std::max(fewest_half_bits, static_cast<unsigned>(std::bit_width(size_) + 1) / 2)),
        key_(random.bits()) {}

  std::int64_t operator()(std::int64_t index) const {
    std::uint64_t value = encipher(index);
    while (value >= size_) value = encipher(value);
    return static_cast<std::int64_t>(value);
  }

 private:
  // A network on a handful of bits is measurably biased, and makes only even permutations.
  static constexpr unsigned fewest_half_bits = 4;
  static constexpr std::uint64_t rounds = 10;

  std::uint64_t encipher(std::uint64_t value) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    std::uint64_t left = value >> half_bits_;
    std::uint64_t right = value & mask;
    for (std::uint64_t round = 0; round < rounds; ++round) {
      left ^= Random(key_ ^ (round << 32U | right)).bits() & mask;
      std::swap(left, right);
    }
    return left << half_bits_ | right;
  }

  std::uint64_t size_;
  unsigned half_bits_;
  std::uint64_t key_;
};

}  // namespace headrace

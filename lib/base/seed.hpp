#pragma once

#include <cstdint>
#include <optional>
#include <random>

namespace headrace {

/// The seed given, or else one from the system's entropy.
inline std::uint64_t seed_or_fresh(std::optional<std::uint64_t> seed) {
  if (seed) return *seed;
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

}  // namespace headrace

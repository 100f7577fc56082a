#pragma once

// Which outputs dropout removes. The CPU and CUDA back ends share this header, which needs no CUDA,
// so that both drop the same ones. The outputs that stay are scaled by 1 / (1 - share).

#include <cstdint>

#ifdef __CUDACC__
#define HEADRACE_HOST_DEVICE __host__ __device__
#else
#define HEADRACE_HOST_DEVICE
#endif

namespace headrace::dropout {

/// A bijection in which every input bit reaches every output bit. It is 32 bits wide because vector
/// units multiply those quickly.
HEADRACE_HOST_DEVICE constexpr std::uint32_t scramble(std::uint32_t bits) {
  bits = (bits ^ (bits >> 16U)) * 0x85ebca6bU;
  bits = (bits ^ (bits >> 13U)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16U);
}

/// The key for one layer's outputs on one line, where `line` is its place in the global batch.
HEADRACE_HOST_DEVICE constexpr std::uint32_t line_key(std::uint64_t step_key, std::uint32_t line,
                                                      std::uint32_t layer) {
  const std::uint32_t low = scramble(static_cast<std::uint32_t>(step_key) ^ line);
  return scramble(scramble(low ^ static_cast<std::uint32_t>(step_key >> 32U)) + layer);
}

/// For a share in [0, 1).
HEADRACE_HOST_DEVICE constexpr std::uint32_t threshold(float share) {
  return static_cast<std::uint32_t>(static_cast<double>(share) * 4294967296.0);
}

/// `index` is frame * 2 hidden + unit, so padding has no say.
HEADRACE_HOST_DEVICE constexpr bool keeps(std::uint32_t line_key, std::uint32_t index,
                                          std::uint32_t threshold) {
  return scramble(line_key ^ (index * 0x9e3779b9U)) >= threshold;
}

}  // namespace headrace::dropout

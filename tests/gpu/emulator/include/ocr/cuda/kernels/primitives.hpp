#pragma once

// tools/ocr/cuda/kernels/primitives.hpp for the emulator. That header says what each function does.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>

#include "ocr/cuda/kernels/launch.hpp"
#include "tests/gpu/emulator/simt.hpp"
#include "tests/gpu/emulator/tensor_core.hpp"

#define HEADRACE_DEVICE inline
#define HEADRACE_KERNEL(most_threads)

namespace headrace::gpu {

template <class... Parameters>
void launch(StreamHandle stream, Grid grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...));
  const std::function<void()> bound = [=] { kernel(arguments...); };
  launch_kernel(stream, grid, &bound, nullptr);
}

using emulator::block_index;
using emulator::sync_block;
using emulator::sync_warp;
using emulator::thread_index;

template <class T>
T& shared() {
  static_assert(std::is_trivial_v<T>);
  static const char identity = 0;
  return *static_cast<T*>(emulator::shared_memory(&identity, sizeof(T)));
}

template <class T>
T shuffle_xor(T value, int mask, int site = __builtin_LINE()) {
  struct Lane {
    T given;
    int mask;
    T taken;
  };
  Lane own{value, mask, {}};
  const auto exchange = [](emulator::WarpOperands lanes) {
    for (int lane = 0; lane < std::ssize(lanes); ++lane) {
      auto* taker = static_cast<Lane*>(lanes[lane]);
      taker->taken = static_cast<Lane*>(lanes[lane ^ taker->mask])->given;
    }
  };
  emulator::meet_warp(exchange, &own, site);
  return own.taken;
}

inline float fast_exp(float x) { return std::exp(x); }
inline float fast_log(float x) { return std::log(x); }
inline float fast_reciprocal(float x) { return 1 / x; }

using Pair = std::array<float, 2>;

inline void require_pair_alignment(const float* address) {
  if (std::bit_cast<std::uintptr_t>(address) % sizeof(Pair) != 0) {
    emulator::trap("misaligned address");
  }
}

inline Pair load_pair(const float* from) {
  require_pair_alignment(from);
  return {from[0], from[1]};
}

inline void store_pair(float* to, Pair pair) {
  require_pair_alignment(to);
  std::memcpy(to, pair.data(), sizeof pair);
}

inline std::uint32_t to_halves(Pair pair) {
  return emulator::to_half(pair[0]) | emulator::to_half(pair[1]) << 16U;
}

inline Pair from_halves(std::uint32_t halves) {
  return {emulator::from_half(halves & 0xffffU), emulator::from_half(halves >> 16U)};
}

inline void mma(std::array<float, 4>& c, const std::array<std::uint32_t, 4>& a,
                const std::array<std::uint32_t, 2>& b, int site = __builtin_LINE()) {
  emulator::Fragments own{a, b, c};
  emulator::meet_warp(emulator::mma_m16n8k16, &own, site);
  c = own.c;
}

}  // namespace headrace::gpu

#pragma once

// All that the kernels ask of the hardware. The tests' emulator has a header of the same name with
// the same functions, so g++ compiles and runs the kernels unchanged. A new primitive goes in both,
// and in tests/tools/ocr/cuda/primitives_probe.cu, which holds both to the same answers.

#include <cuda_fp16.h>

#include <array>
#include <cstdint>
#include <type_traits>

#include "ocr/cuda/kernels/launch.hpp"

#define HEADRACE_DEVICE __device__ __forceinline__
#define HEADRACE_KERNEL(most_threads) __global__ __launch_bounds__(most_threads, 1)

namespace headrace::gpu {

template <class... Parameters>
void launch(StreamHandle stream, Grid grid, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
  launch_kernel(stream, grid, reinterpret_cast<const void*>(kernel), addresses.data());
}

HEADRACE_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
HEADRACE_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }

/// The block's one T in shared memory, which starts out holding anything.
template <class T>
HEADRACE_DEVICE T& shared() {
  __shared__ T memory;
  return memory;
}

/// Every thread of the block, or of the warp, must reach the same call.
HEADRACE_DEVICE void sync_block() { __syncthreads(); }
HEADRACE_DEVICE void sync_warp() { __syncwarp(); }

/// The `value` of the lane whose number is this lane's xor `mask`. The whole warp takes part.
template <class T>
HEADRACE_DEVICE T shuffle_xor(T value, int mask) {
  return __shfl_xor_sync(0xffffffffU, value, mask);
}

/// Within a few units in the last place, for the arguments that the kernels give them.
HEADRACE_DEVICE float fast_exp(float x) { return __expf(x); }
HEADRACE_DEVICE float fast_log(float x) { return __logf(x); }
HEADRACE_DEVICE float fast_reciprocal(float x) { return __fdividef(1.0F, x); }

using Pair = std::array<float, 2>;

/// One access of 8 bytes, which must be aligned to 8.
HEADRACE_DEVICE Pair load_pair(const float* from) {
  const float2 pair = *reinterpret_cast<const float2*>(from);
  return {pair.x, pair.y};
}

HEADRACE_DEVICE void store_pair(float* to, Pair pair) {
  *reinterpret_cast<float2*>(to) = make_float2(pair[0], pair[1]);
}

/// Two float16 values, rounded to the nearest, with the first in the low bits.
HEADRACE_DEVICE std::uint32_t to_halves(Pair pair) {
  std::uint32_t halves = 0;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(pair[1]), "f"(pair[0]));
  return halves;
}

HEADRACE_DEVICE Pair from_halves(std::uint32_t halves) {
  return {__half2float(__ushort_as_half(static_cast<std::uint16_t>(halves))),
          __half2float(__ushort_as_half(static_cast<std::uint16_t>(halves >> 16U)))};
}

/// The warp computes C += A B, for a float16 A of 16 x 16 and B of 16 x 8. With g = lane / 4 and
/// k = 2 (lane % 4), a lane holds
///   a: A[g][k, k+1]   A[g+8][k, k+1]   A[g][k+8, k+9]   A[g+8][k+8, k+9]
///   b: B[k, k+1][g]   B[k+8, k+9][g]
///   c: C[g][k]   C[g][k+1]   C[g+8][k]   C[g+8][k+1]
HEADRACE_DEVICE void mma(std::array<float, 4>& c, const std::array<std::uint32_t, 4>& a,
                         const std::array<std::uint32_t, 2>& b) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

}  // namespace headrace::gpu

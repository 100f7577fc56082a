#pragma once

#include <headrace/gpu/runtime.hpp>

namespace headrace::gpu {

struct Grid {
  int blocks = 0;
  int threads = 0;  ///< In each block; a multiple of 32.
};

/// For launch() in primitives.hpp.
void launch_kernel(StreamHandle stream, Grid grid, const void* kernel, void** arguments);

/// How many groups of `size` it takes to hold `count`.
template <class T>
constexpr T groups_of(T size, T count) {
  return (count + size - 1) / size;
}

}  // namespace headrace::gpu

#pragma once

// Reductions over a warp, and the two ways in which the plain kernels share out their work.

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "ocr/cuda/kernels/launch.hpp"
#include "ocr/cuda/kernels/lines.hpp"
#include "ocr/cuda/kernels/primitives.hpp"

namespace headrace::gpu {

constexpr int warp_size = 32;
constexpr int block_threads = 256;
constexpr int block_warps = block_threads / warp_size;

HEADRACE_DEVICE int lane_index() { return thread_index() % warp_size; }
HEADRACE_DEVICE int warp_index() { return thread_index() / warp_size; }

/// Every lane gets the same bits.
template <class T>
HEADRACE_DEVICE T warp_sum(T value) {
  for (int mask = warp_size / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

HEADRACE_DEVICE float warp_max(float value) {
  for (int mask = warp_size / 2; mask > 0; mask /= 2) {
    value = fmaxf(value, shuffle_xor(value, mask));
  }
  return value;
}

/// A grid with a thread for each of `count` items.
inline Grid thread_per_item(std::size_t count) {
  return {static_cast<int>(groups_of<std::size_t>(block_threads, count)), block_threads};
}

/// This thread's item, which in the last block may be past the end.
HEADRACE_DEVICE std::size_t this_item() {
  return static_cast<std::size_t>(block_index()) * block_threads + thread_index();
}

/// A grid with a warp for each frame of each line.
inline Grid warp_per_frame(const Lines& lines) {
  return {lines.count * groups_of(block_warps, lines.most_frames), block_threads};
}

struct Frame {
  int line_index;
  Line line;
  int index;  ///< In its line.

  HEADRACE_DEVICE bool exists() const { return index < line.frames; }
  HEADRACE_DEVICE std::size_t row() const { return line.first_row + index; }
};

/// This warp's frame, which may be past its line's end.
HEADRACE_DEVICE Frame this_frame(const Lines& lines) {
  const int line = block_index() % lines.count;
  return {line, lines.table[line], block_index() / lines.count * block_warps + warp_index()};
}

}  // namespace headrace::gpu

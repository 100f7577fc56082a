#pragma once

// For loops that copy pixels of any type.

#include <cstdint>
#include <headrace/tensor.hpp>
#include <type_traits>

#include "lib/core/values.hpp"
#include "lib/image/image.hpp"

namespace headrace::image {

inline std::int64_t pixel_bytes_of(const Tensor& image) {
  return channels_of_image(image.shape()) * static_cast<std::int64_t>(width_of(image.dtype()));
}

/// Calls `function(bytes)`, with a constant for the usual sizes, which makes a memcpy a plain move.
template <class Function>
void with_pixel_bytes(std::int64_t bytes, Function function) {
  if (bytes == 1) {
    function(std::integral_constant<std::int64_t, 1>());
  } else if (bytes == 3) {
    function(std::integral_constant<std::int64_t, 3>());
  } else if (bytes == 4) {
    function(std::integral_constant<std::int64_t, 4>());
  } else if (bytes == 12) {
    function(std::integral_constant<std::int64_t, 12>());
  } else {
    function(bytes);
  }
}

/// Calls `function(from, to)` with the first bytes of each frame in two stacks of as many.
template <class Function>
void for_each_frame(const Tensor& stack, Tensor& out, Function function) {
  if (out.size() == 0) return;
  const auto frames = static_cast<std::size_t>(frames_in_stack(out.shape()));
  const std::span from = stack.bytes();
  const std::span to = out.bytes();
  for (std::size_t i = 0; i < frames; ++i) {
    function(from.data() + i * (from.size() / frames), to.data() + i * (to.size() / frames));
  }
}

}  // namespace headrace::image

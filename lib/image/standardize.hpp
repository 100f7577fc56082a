#pragma once

#include <cstddef>
#include <headrace/tensor.hpp>
#include <span>

namespace headrace::image {

/// Some values of a type that is known only at run time.
template <class Byte>
struct Values {
  DType dtype;
  Byte* bytes;
};

/// Writes (value - mean) / stddev, computed in float32, from uint8, uint16 or float32 to float32,
/// float16 or bfloat16. `mean` and `stddev` are equally long, and repeat along the values. It is
/// quickest if their length is a multiple of 64. Every instruction set gives the same bits.
void standardize(Values<const std::byte> from, std::size_t count, std::span<const float> mean,
                 std::span<const float> stddev, Values<std::byte> to);

}  // namespace headrace::image

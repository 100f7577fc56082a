#pragma once

#include <headrace/tensor.hpp>

#include "lib/image/image.hpp"

namespace headrace::image {

/// Scales the pixels in `box` of a uint8 or float32 image to `size`, as if they were the whole
/// image. The filter is tf.image.resize's bilinear one, and uint8 results are rounded. The box must
/// lie within the image. Throws Error if it is empty, or if `size` is past the pixel limit.
void resize(const Tensor& image, const Box& box, const Size& size, bool antialias, Tensor& out);

/// What `side` becomes when another side goes from `from` to `to`: rounded, and at least 1.
std::int64_t scale_side(std::int64_t side, std::int64_t from, std::int64_t to);

}  // namespace headrace::image

#pragma once

// Mixing each row of a batch with the one before it, and the first with the last, in place.

#include <headrace/tensor.hpp>

#include "lib/image/layout.hpp"

namespace headrace::image {

/// Throws Error unless it is uint8, uint16 or a floating-point type.
void require_blendable(DType dtype);

/// Each value keeps this share of itself. Whole numbers are rounded.
void blend_with_previous(Tensor& batch, float kept);

/// Each image, or each frame of a stack, takes the pixels in `box`. They may be any numbers.
void paste_from_previous(Tensor& batch, const Layout& layout, const Box& box);

}  // namespace headrace::image

#pragma once

// What the image ops ask of their arguments and their fields. All throw Error.

#include <headrace/tensor.hpp>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace::image {

/// Numbers of shape [height, width, channels].
void require_image(DType dtype, const Shape& shape);

/// The types that images are computed in: uint8 and float32.
void require_pixel_type(DType dtype);

/// For a size given to `op`: both sides positive, and within the pixel limit.
void require_target_size(std::string_view op, const Size& size);

}  // namespace headrace::image

#pragma once

// What the image ops ask of their arguments and their fields. All throw Error.

#include <headrace/interpolation.hpp>
#include <headrace/tensor.hpp>
#include <string_view>

#include "lib/image/image.hpp"

namespace headrace::image {

/// Numbers of shape [height, width, channels].
void require_image(DType dtype, const Shape& shape);

/// The same with any dimensions before those, unless the rows are batches.
void require_frames(DType dtype, const Shape& shape, bool is_batch);

/// The types that are interpolated and normalised: uint8, uint16 and float32.
void require_level_type(DType dtype);

/// The types that images are computed in: uint8 and float32.
void require_pixel_type(DType dtype);

/// For a size given to `op`: both sides positive, and within the pixel limit.
void require_target_size(std::string_view op, const Size& size);

/// "bilinear", "bicubic" or "nearest".
const char* name_of(Interpolation method);
Interpolation interpolation_named(std::string_view op, std::string_view name);

}  // namespace headrace::image

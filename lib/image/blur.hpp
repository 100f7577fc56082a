#pragma once

#include <cstdint>
#include <headrace/tensor.hpp>

namespace headrace::image {

/// Blurs a uint8, uint16 or float32 image, or each frame of a stack, in place. The kernel reaches
/// `radius` pixels to each side. Past its edges the image is mirrored, without repeating the last
/// pixel.
void gaussian_blur(Tensor& image, std::int64_t radius, double sigma);

}  // namespace headrace::image

#pragma once

#include <headrace/tensor.hpp>

#include "lib/image/filter.hpp"
#include "lib/image/image.hpp"

namespace headrace::image {

/// The pixels in `source` are scaled to `scaled`, as if they were the whole image, and `window` is
/// taken from that.
struct Scaling {
  Box source{};
  Size scaled{};
  Box window{};
};

/// The part of the image that resize() reads.
Excerpt excerpt_for(const Scaling& scaling, const Sampling& sampling, int reduction);

/// Scales an image or a stack, of which `pixels` may be an excerpt. The source must lie within the
/// image and the window within the scaled size, and neither may be empty. Nearest takes any numeric
/// type, and the others uint8, uint16 and float32. Whole numbers are rounded.
void resize(const Tensor& pixels, const Excerpt& excerpt, const Scaling& scaling,
            const Sampling& sampling, Tensor& out);

/// Scales the pixels in `box` to `size`, bilinearly. Throws Error if the image is empty, or if
/// `size` is past the pixel limit.
void resize(const Tensor& image, const Box& box, const Size& size, bool antialias, Tensor& out);

/// What `side` becomes when another side goes from `from` to `to`: rounded, and at least 1.
std::int64_t scale_side(std::int64_t side, std::int64_t from, std::int64_t to);

}  // namespace headrace::image

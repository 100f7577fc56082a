#pragma once

// Where an op puts an image's pixels. Masks and boxes follow the same move.

#include <array>
#include <headrace/tensor.hpp>
#include <optional>
#include <variant>

#include "lib/image/rearrange.hpp"
#include "lib/image/resize.hpp"
#include "lib/image/warp.hpp"

namespace headrace::image {

/// A Scaling, whose window may here reach past the edges; a flip; or a warp from that source.
using Move = std::variant<Scaling, Turn, Affine>;

/// Takes a box from an image of this size, or from the image on an endless background.
inline Scaling cut_from(const Size& size, const Box& box) { return {{.size = size}, size, box}; }

/// The part of an image of this size that move_pixels() reads. If the move shrinks it, that can be
/// from a reduced image.
Excerpt excerpt_for(const Move& move, const Size& size, const Sampling& sampling, int reduction);

/// The largest power of two that the image can be reduced by, and still not be enlarged.
int spare_factor_of(const Move& move);

/// Moves an image or a stack in place. `pixels` may be the excerpt of it. New pixels get `fill`.
/// It writes in the memory of `spare`, and swaps the two.
void move_pixels(const Move& move, const Excerpt& excerpt, const Sampling& sampling, double fill,
                 Tensor& pixels, Tensor& spare);

/// As ymin, xmin, ymax and xmax, in fractions of the image.
using Bounds = std::array<float, 4>;

/// What encloses an object's bounds after the move of an image of this size, clipped to the result.
/// Nothing if it has left that.
std::optional<Bounds> move_bounds(const Move& move, const Size& size, const Bounds& bounds);

}  // namespace headrace::image

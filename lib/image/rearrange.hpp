#pragma once

// Moving pixels without changing them. These take images and stacks of any numeric type, and write
// to another tensor than they read, in the memory that it has.

#include <cstddef>
#include <headrace/tensor.hpp>
#include <span>

#include "lib/image/image.hpp"

namespace headrace::image {

/// One of the eight ways to lay an image down. The flips come first.
struct Turn {
  bool left_right = false;
  bool up_down = false;
  bool transpose = false;

  bool operator==(const Turn&) const = default;
};

void turn(const Tensor& image, const Turn& how, Tensor& out);

/// The pixels in `box`, which must lie within the image.
void crop(const Tensor& image, const Box& box, Tensor& out);

/// The same for a box that may reach past any edge, where it finds `fill`: a scalar of the image's
/// type.
void crop_or_pad(const Tensor& image, const Box& box, const Tensor& fill, Tensor& out);

/// Axis i of the result is axis `order[i]` of `tensor`, which may have any rank.
void permute_axes(const Tensor& tensor, std::span<const std::size_t> order, Tensor& out);

}  // namespace headrace::image

#pragma once

// What all image code shares. An image is a tensor of shape [height, width, channels], or just
// [height, width]. Dimensions before those three make a stack of frames.

#include <cstdint>
#include <headrace/shape.hpp>

namespace headrace::image {

/// No image is decoded, scaled or padded to more pixels than this.
constexpr std::int64_t max_pixels = 250'000'000;

struct Size {
  std::int64_t height = 0;
  std::int64_t width = 0;

  bool operator==(const Size&) const = default;
};

/// A rectangle of pixels.
struct Box {
  std::int64_t top = 0;
  std::int64_t left = 0;
  Size size{};

  bool operator==(const Box&) const = default;
};

/// Some of an image: a box of it, after its sides were divided by `reduction` and rounded up.
struct Excerpt {
  Box box{};
  int reduction = 1;
};

/// The pixels that are in both. A side is 0 if there are none.
Box overlap_of(const Box& a, const Box& b);

Size size_of_image(const Shape& shape);
std::int64_t channels_of_image(const Shape& shape);
std::int64_t frames_in_stack(const Shape& shape);
Shape with_image_size(Shape shape, const Size& size);

/// Throws Error if an image of this size would have more than `limit` pixels.
void check_pixel_count(const Size& size, std::int64_t limit = max_pixels);

}  // namespace headrace::image

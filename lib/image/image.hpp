#pragma once

// What all image code shares. An image is a tensor of shape [height, width, channels].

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
};

inline Size size_of_image(const Shape& shape) { return {shape[0], shape[1]}; }

/// Throws Error if an image of this size would have more than `limit` pixels.
void check_pixel_count(const Size& size, std::int64_t limit = max_pixels);

}  // namespace headrace::image

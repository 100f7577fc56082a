#pragma once

#include <cstdint>
#include <span>

#include "lib/image/rearrange.hpp"

namespace headrace::image {

/// From 1 to 8, by EXIF data from its byte-order mark on. Like viewers, it takes any other for 1.
int exif_orientation(std::span<const std::uint8_t> exif);

/// What makes the stored pixels upright, by that data.
Turn upright_turn(std::span<const std::uint8_t> exif);

/// Where a box of the turned image was before the turn, in an image of `size`.
Box box_before_turn(Box box, const Turn& how, const Size& size);

}  // namespace headrace::image

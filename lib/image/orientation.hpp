#pragma once

#include <cstdint>
#include <span>

#include "lib/image/rearrange.hpp"

namespace headrace::image {

/// What makes the stored pixels upright, by EXIF data from its byte-order mark on. Like viewers, it
/// ignores an orientation that is not 1 to 8.
Turn upright_turn(std::span<const std::uint8_t> exif);

/// Where a box of the turned image was before the turn, in an image of `size`.
Box box_before_turn(Box box, const Turn& how, const Size& size);

}  // namespace headrace::image

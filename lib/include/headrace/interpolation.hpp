#pragma once

#include <cstdint>

namespace headrace {

/// How an image is sampled between its pixels.
enum class Interpolation : std::uint8_t { bilinear, bicubic, nearest };

}  // namespace headrace

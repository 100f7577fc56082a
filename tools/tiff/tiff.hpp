#pragma once

// TIFF for the tools. The library does not read it, nor does TensorFlow, so a TIFF file
// becomes a PNG file on its way in.

#include <cstdint>
#include <string>
#include <string_view>

#include "png/writer.hpp"

namespace headrace::tiff {

/// By the first bytes alone. BigTIFF counts.
bool is_tiff(std::string_view bytes);

/// The same picture, upright, as a PNG file: grey or RGB, with any alpha, and with 16 bits a
/// channel if it has over 8. Throws Error if it is damaged, has a second page, or has more than
/// `pixel_limit` pixels, which it sees before it takes memory for them. Several threads may call it
/// at once.
std::string to_png(std::string_view bytes, std::int64_t pixel_limit = 250'000'000,
                   PngAim aim = PngAim::small);

}  // namespace headrace::tiff

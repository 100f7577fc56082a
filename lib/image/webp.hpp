#pragma once

#include <memory>
#include <string_view>

#include "lib/image/decoder.hpp"

namespace headrace::image {

/// Of an animation, it reads the first frame.
std::unique_ptr<Decoder> open_webp(std::string_view bytes);

}  // namespace headrace::image

#pragma once

#include <memory>
#include <string_view>

#include "lib/image/decoder.hpp"

namespace headrace::image {

/// Of an animation, it reads the first frame.
std::unique_ptr<Decoder> open_gif(std::string_view bytes, Wanted wanted);

}  // namespace headrace::image

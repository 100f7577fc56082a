#pragma once

#include <memory>
#include <string_view>

#include "lib/image/decoder.hpp"

namespace headrace::image {

/// Text may start with "BM" too, so this also looks at the size of the header that follows.
bool starts_as_bmp(std::string_view bytes);

std::unique_ptr<Decoder> open_bmp(std::string_view bytes, Wanted wanted);

}  // namespace headrace::image

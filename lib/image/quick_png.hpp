#pragma once

#include <cstdint>
#include <string_view>

#include "lib/image/decoder.hpp"

namespace headrace::image {

/// Reads the pixels of the commonest PNG files, with 8 bits a channel, no palette to look up and
/// no interlacing, in a fraction of the time that libpng and zlib take. `chunks` runs from the
/// first IDAT chunk to the end of the file. Returns false at anything that libpng should judge,
/// such as damage.
bool read_plain_png(std::string_view chunks, const Header& header, std::uint8_t* pixels);

}  // namespace headrace::image

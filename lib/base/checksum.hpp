#pragma once

#include <cstdint>
#include <headrace/checksum.hpp>
#include <string_view>

namespace headrace {

/// CRC-32C, with the best instructions that this CPU has. To continue over more bytes, pass the
/// result so far.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t so_far = 0);

}  // namespace headrace

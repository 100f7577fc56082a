#include "lib/image/quick_png.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <png.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "lib/image/kernels.hpp"

namespace headrace::image {
namespace {

// Kept by each thread between images, so its size has a limit.
constexpr std::size_t most_png_bytes = std::size_t{16} << 20U;
struct PngMemory {
  std::string compressed;
  std::vector<std::uint8_t> filtered;
  std::vector<std::uint8_t> zeros;
  inflate_state inflater;
};

/// Joins the contents of the IDAT chunks. Only optional chunks may lie between them and IEND.
bool join_pixel_chunks(std::string_view chunks, std::string& compressed) {
  constexpr std::size_t framing = 12;  // A length and a type before the contents, and a CRC after.
  compressed.clear();
  for (bool is_past_pixels = false; chunks.size() >= framing;) {
    const auto* chunk = reinterpret_cast<const std::uint8_t*>(chunks.data());
    const std::size_t size = png_get_uint_32(chunk);
    if (size > chunks.size() - framing) return false;
    if (crc32_gzip_refl(0, chunk + 4, size + 4) != png_get_uint_32(chunk + 8 + size)) return false;
    const std::string_view type = chunks.substr(4, 4);
    if (type == "IEND") return size == 0;
    if (type == "IDAT" && !is_past_pixels) {
      compressed += chunks.substr(8, size);
    } else {
      is_past_pixels = true;
      if (type[0] < 'a' || type[0] > 'z') return false;
    }
    chunks.remove_prefix(size + framing);
  }
  return false;
}

bool inflate_exactly(std::size_t size, PngMemory& memory) {
  if (memory.filtered.size() < size) memory.filtered.resize(size);
  inflate_state& state = memory.inflater;
  isal_inflate_init(&state);
  state.crc_flag = ISAL_ZLIB;
  state.next_in = reinterpret_cast<std::uint8_t*>(memory.compressed.data());
  state.avail_in = static_cast<std::uint32_t>(memory.compressed.size());
  state.next_out = memory.filtered.data();
  state.avail_out = static_cast<std::uint32_t>(size);
  return isal_inflate_stateless(&state) == ISAL_DECOMP_OK && state.avail_out == 0;
}

}  // namespace

bool read_plain_png(std::string_view chunks, const Header& header, std::uint8_t* pixels) {
  const std::int64_t row_bytes = header.size.width * header.channels;
  const std::size_t size = header.size.height * (row_bytes + 1);  // Each row names its filter.
  if (std::max(size, chunks.size()) > most_png_bytes) return false;
  thread_local const auto memory = std::make_unique<PngMemory>();
  if (!join_pixel_chunks(chunks, memory->compressed) || !inflate_exactly(size, *memory))
    return false;

  memory->zeros.resize(row_bytes);
  const std::uint8_t* above = memory->zeros.data();
  const std::uint8_t* row = memory->filtered.data();
  for (std::int64_t y = 0; y < header.size.height; ++y, row += row_bytes + 1) {
    const auto filter = static_cast<PngFilter>(*row);
    if (filter > PngFilter::paeth) return false;
    std::uint8_t* out = pixels + y * row_bytes;
    unfilter_row(filter, row + 1, above, row_bytes, header.channels, out);
    above = out;
  }
  return true;
}

}  // namespace headrace::image

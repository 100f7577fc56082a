#include "tests/fuzz/ingredients.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "record/framing/frame.hpp"

namespace headrace::fuzz {

std::string header_for(std::uint64_t length) { return {make_header(length).data(), header_size}; }

std::string frame_of(std::string_view payload) {
  return header_for(payload.size())
      .append(payload)
      .append(make_footer(payload).data(), footer_size);
}

void damage(std::string& bytes, Choices& recipe) {
  for (std::size_t count = recipe.below(4); count > 0 && !bytes.empty(); --count) {
    const std::size_t kind = recipe.below(damage_kinds);
    const std::size_t place = recipe.below(1U << 24U) % bytes.size();
    const std::size_t amount = recipe.below(256);
    if (kind == flip) bytes[place] = static_cast<char>(bytes[place] ^ amount);
    if (kind == cut) bytes.resize(place);
    if (kind == drop) bytes.erase(place, amount);
    if (kind == repeat) bytes.insert(place, bytes.substr(place, amount));
  }
}

std::string compressed(std::string_view plain, Compression compression, int level) {
  const int window_bits = MAX_WBITS + (compression == Compression::gzip ? 16 : 0);
  z_stream zlib{};
  deflateInit2(&zlib, level, Z_DEFLATED, window_bits, 1, Z_DEFAULT_STRATEGY);
  std::string member(2 * plain.size() + 100, '\0');
  zlib.next_in = reinterpret_cast<const Bytef*>(plain.data());
  zlib.avail_in = static_cast<uInt>(plain.size());
  zlib.next_out = reinterpret_cast<Bytef*>(member.data());
  zlib.avail_out = static_cast<uInt>(member.size());
  require(deflate(&zlib, Z_FINISH) == Z_STREAM_END, "zlib compresses");
  member.resize(zlib.total_out);
  deflateEnd(&zlib);
  return member;
}

}  // namespace headrace::fuzz

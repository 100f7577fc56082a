#include "record/compression/inflate.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <new>

namespace headrace {

bool inflate_at_most(std::string_view stream, Compression format, std::size_t most,
                     std::string& out) {
  const bool is_gzip = format == Compression::gzip;
  z_stream state{};
  if (inflateInit2(&state, is_gzip ? MAX_WBITS + 16 : MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&state, inflateEnd);
  const auto as_count = [](std::size_t size) {
    return static_cast<uInt>(std::min<std::size_t>(size, UINT_MAX));
  };
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stream.data()));

  int status = Z_OK;
  while (status == Z_OK && state.total_out <= most) {
    out.resize(std::min(most, 4 * std::max(stream.size(), state.total_out)) + 1);
    state.avail_in = as_count(stream.size() - state.total_in);
    state.next_out = reinterpret_cast<Bytef*>(out.data() + state.total_out);
    state.avail_out = as_count(out.size() - state.total_out);
    status = inflate(&state, Z_NO_FLUSH);
  }
  if (state.total_out > most) return false;
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status != Z_STREAM_END || state.total_in != stream.size()) {
    throw Error(fmt::format("its {} stream is damaged.", is_gzip ? "gzip" : "zlib"));
  }
  out.resize(state.total_out);
  return true;
}

}  // namespace headrace

#pragma once

// Packed runs of varints, which is how an Example holds integers. These throw Malformed.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "lib/base/bytes.hpp"
#include "record/example/wire.hpp"

namespace headrace::wire {

constexpr std::uint64_t high_bits = 0x8080808080808080;

std::size_t count_varints(std::string_view run);

/// Decodes a run that ends with a whole varint to the start of `room`, which must hold them all,
/// and returns their count. It is faster with room to spare, and may then write zeros after the
/// last.
std::size_t decode_varints(std::string_view run, std::span<std::int64_t> room);

/// Decodes such runs end to end, and writes the count of each. `out` must have room for eight more
/// values than they have bytes. So as not to branch on a short run, it reads the seven bytes before
/// each that is not empty, which an Example always has.
void decode_runs_of_features(std::span<const std::string_view> runs, std::int64_t* out,
                             std::uint32_t* counts);

/// False unless the run is one varint. It reads those bytes too, and so needs no branch on a length
/// that ids mix at random.
[[gnu::always_inline]] inline bool decode_only_varint(std::string_view run, std::int64_t& value) {
  const char* at = run.data();
  const char* const end = at + run.size();
  if (run.empty() || run.size() > 8) {
    if (!run.empty()) value = static_cast<std::int64_t>(read_varint(at, end, 10));
    return !run.empty() && at == end;
  }
  const std::size_t unused_bits = 64 - 8 * run.size();
  std::uint64_t word = load<std::uint64_t>(end - 8) >> unused_bits;
  if ((word & high_bits) != high_bits >> 8U >> unused_bits) return false;
  word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1U;
  word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2U;
  value = static_cast<std::int64_t>((word & 0x0fffffff) | word >> 32U << 28U);
  return true;
}

}  // namespace headrace::wire

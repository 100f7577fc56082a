#include "record/wire.hpp"

#include <bit>

#include "record/frame.hpp"

namespace headrace::wire {

void Fields::read_other(int depth) {
  const char* const start = at_;
  switch (static_cast<Type>(tag_ & 7U)) {
    case Type::varint:
      read_varint(at_, end_, 10);
      bytes_ = {start, at_};
      break;
    case Type::fixed64:
      take(8);
      break;
    case Type::fixed32:
      take(4);
      break;
    case Type::length:
      take(read_varint(at_, end_, 5));
      break;
    case Type::group_start:
      skip_group(depth + 1);
      break;
    default:
      throw Malformed();
  }
}

void Fields::skip_group(int depth) {
  constexpr int deepest = 100;  // As in libprotobuf.
  if (depth > deepest) throw Malformed();
  const std::uint32_t start = tag_;
  for (read_tag(); tag_ != wire::tag(start >> 3U, Type::group_end); read_tag()) read_other(depth);
  tag_ = start;
}

std::size_t count_varints(std::string_view run) {
  if (!run.empty() && !ends_varint(run.back())) throw Malformed();
  constexpr std::uint64_t low_bits = 0x0101010101010101;
  std::size_t count = 0;
  for (; run.size() >= 8; run.remove_prefix(8)) {
    // The multiplication sums the eight bytes into the top one.
    count += (((~load<std::uint64_t>(run.data()) >> 7U) & low_bits) * low_bits) >> 56U;
  }
  for (const char byte : run) count += ends_varint(byte) ? 1 : 0;
  return count;
}

std::int64_t* decode_varints(std::string_view run, std::int64_t* out) {
  const char* at = run.data();
  const char* const end = at + run.size();
  while (at != end) {
    // Token ids mix lengths at random, so a branch on each byte would often be guessed wrong.
    // Instead, a varint of up to four bytes is cut out of one word by masks.
    while (end - at > 4) {
      auto word = load<std::uint32_t>(at);
      const std::uint32_t ends = ~word & 0x80808080U;
      if (ends == 0) break;
      word &= (ends ^ (ends - 1)) & 0x7f7f7f7fU;  // Up to the first end, without the top bits.
      word -= (word & 0x7f007f00U) >> 1U;         // Closes the gap in each pair of bytes,
      *out++ = word - (word >> 16U) * 0xc000U;    // and the one between the pairs.
      at += static_cast<unsigned>(std::countr_zero(ends)) / 8 + 1;
    }
    *out++ = static_cast<std::int64_t>(read_varint(at, end, 10));
  }
  return out;
}

}  // namespace headrace::wire

#include "record/wire.hpp"

#include <algorithm>

namespace headrace::wire {

void Fields::read_other(int depth) {
  const char* const start = at_;
  switch (static_cast<Type>(tag_ & 7U)) {
    case Type::varint:
      read_varint(10);
      bytes_ = {start, at_};
      break;
    case Type::fixed64:
      take(8);
      break;
    case Type::fixed32:
      take(4);
      break;
    case Type::length:
      take(read_varint(5));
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
  const auto is_last = [](char byte) { return static_cast<std::uint8_t>(byte) < 0x80; };
  if (!run.empty() && !is_last(run.back())) throw Malformed();
  return std::ranges::count_if(run, is_last);
}

std::int64_t* decode_varints(std::string_view run, std::int64_t* out) {
  // Token ids mix lengths at random, so a branch on each byte's top bit would often be guessed
  // wrong. Instead every byte stores the value so far, and masks decide what carries on.
  std::uint64_t value = 0;
  std::uint64_t shift = 0;
  std::uint64_t shifts_seen = 0;
  for (const char next : run) {
    const auto byte = static_cast<std::uint8_t>(next);
    const std::uint64_t continues = byte >> 7U;
    value |= std::uint64_t{byte & 0x7fU} << (shift & 63U);
    *out = static_cast<std::int64_t>(value);
    out += 1 - continues;
    value &= -continues;
    shift = (shift + 7) & -continues;
    shifts_seen |= shift;
  }
  if (shifts_seen > 63) throw Malformed();  // An eleventh byte.
  return out;
}

}  // namespace headrace::wire

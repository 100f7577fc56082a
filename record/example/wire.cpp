#include "record/example/wire.hpp"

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

}  // namespace headrace::wire

#pragma once

// Reads the Protocol Buffers wire format in place, accepting what libprotobuf accepts.

#include <cstdint>
#include <exception>
#include <string_view>

namespace headrace::wire {

enum class Type : std::uint8_t { varint, fixed64, length, group_start, group_end, fixed32 };

/// A field's number and type, as they are encoded together.
constexpr std::uint32_t tag(std::uint32_t number, Type type) {
  return number << 3U | static_cast<std::uint32_t>(type);
}

struct Malformed : std::exception {};

constexpr bool ends_varint(char byte) { return static_cast<std::uint8_t>(byte) < 0x80; }

/// Reads a varint, and moves `at` past it. Throws Malformed.
[[gnu::always_inline]] inline std::uint64_t read_varint(const char*& at, const char* end,
                                                        int most_bytes) {
  if (at != end && ends_varint(*at)) return static_cast<std::uint8_t>(*at++);
  std::uint64_t value = 0;
  for (int i = 0; i < most_bytes && at != end; ++i) {
    value |= std::uint64_t{static_cast<std::uint8_t>(*at) & 0x7fU} << (7 * i);
    if (ends_varint(*at++)) return value;
  }
  throw Malformed();
}

/// If `message` starts with the string or message field `number`, below 16, moves it to `value`.
[[gnu::always_inline]] inline bool take_field(std::string_view& message, std::uint32_t number,
                                              std::string_view& value) {
  if (message.empty() || message.front() != static_cast<char>(tag(number, Type::length)))
    return false;
  const char* at = message.data() + 1;
  const char* const end = message.data() + message.size();
  const std::uint64_t size = read_varint(at, end, 5);
  if (size > static_cast<std::uint64_t>(end - at)) return false;
  value = {at, size};
  message = {at + size, end};
  return true;
}

/// If `message` is that field and nothing else, replaces it with the field's value.
[[gnu::always_inline]] inline bool unwrap(std::string_view& message, std::uint32_t number) {
  std::string_view rest = message;
  return take_field(rest, number, message) && rest.empty();
}

/// Steps through a message's fields. Throws Malformed.
class Fields {
 public:
  explicit Fields(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {}

  /// Moves to the next field, or returns false.
  bool next() {
    if (at_ == end_) return false;
    read_tag();
    if ((tag_ & 7U) == static_cast<std::uint32_t>(Type::length)) {
      take(read_varint(at_, end_, 5));
    } else {
      read_other(0);
    }
    return true;
  }

  /// Moves to the next field with this number that holds a string or a message, or returns false.
  bool next(std::uint32_t number) {
    while (next()) {
      if (tag_ == wire::tag(number, Type::length)) return true;
    }
    return false;
  }

  std::uint32_t tag() const { return tag_; }

  /// The value's encoding, without its length.
  std::string_view bytes() const { return bytes_; }

 private:
  void read_tag() {
    tag_ = static_cast<std::uint32_t>(read_varint(at_, end_, 5));
    if (tag_ >> 3U == 0) throw Malformed();
  }

  void take(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) throw Malformed();
    bytes_ = {at_, size};
    at_ += size;
  }

  void read_other(int depth);
  void skip_group(int depth);

  const char* at_;
  const char* end_;
  std::uint32_t tag_ = 0;
  std::string_view bytes_;
};

}  // namespace headrace::wire

#pragma once

// A row's values and keys are mostly a few bytes, which cost less to handle than a call to memcpy
// or memcmp does. Two loads that overlap cover any size from one of them to both.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace headrace {

template <class Integer>
Integer load(const char* bytes) {
  Integer value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// As memcpy, but either pointer may be null if there is nothing to copy.
inline void copy_bytes(const std::byte* from, std::size_t size, std::byte* to) {
  if (size >= 8 && size <= 16) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

inline bool same_bytes(std::string_view a, std::string_view b) {
  const std::size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&]<class Word>(Word /*type*/) {
    const std::size_t last = size - sizeof(Word);
    return load<Word>(a.data()) == load<Word>(b.data()) &&
           load<Word>(a.data() + last) == load<Word>(b.data() + last);
  };
  if (size < 4 || size > 16) return a == b;
  return size < 8 ? same_ends(std::uint32_t()) : same_ends(std::uint64_t());
}

}  // namespace headrace

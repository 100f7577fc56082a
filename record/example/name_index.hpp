#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/bytes.hpp"

namespace headrace {

/// Finds a name's position in a fixed list. It is asked once for each feature of each record, so
/// its table is sparse enough that a second probe, and the wrong guess of a branch, is rare.
class NameIndex {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  NameIndex() = default;
  explicit NameIndex(std::vector<std::string> names);

  [[gnu::always_inline]] std::uint32_t find(std::string_view name) const {
    return slots_[slot_of(name)];
  }

 private:
  /// Where it is, or would go.
  [[gnu::always_inline]] std::size_t slot_of(std::string_view name) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash(name) & mask;
    while (slots_[slot] != none && !same_bytes(names_[slots_[slot]], name))
      slot = (slot + 1) & mask;
    return slot;
  }

  static std::uint64_t scramble(std::uint64_t bits) {
    const __uint128_t product = __uint128_t{bits} * 0x9e3779b97f4a7c15;
    return static_cast<std::uint64_t>(product ^ product >> 64U);
  }

  [[gnu::always_inline]] static std::uint64_t hash(std::string_view name) {
    const char* const end = name.data() + name.size();
    std::uint64_t bits = name.size();
    if (name.size() > 8) {
      for (const char* at = name.data(); end - at > 8; at += 8) {
        bits = scramble(bits ^ load<std::uint64_t>(at));
      }
      bits ^= load<std::uint64_t>(end - 8);
    } else if (name.size() >= 4) {
      bits ^= std::uint64_t{load<std::uint32_t>(name.data())} << 32U | load<std::uint32_t>(end - 4);
    } else {
      for (const char byte : name) bits = bits << 8U | static_cast<std::uint8_t>(byte);
    }
    return scramble(scramble(bits));
  }

  std::vector<std::string> names_;
  std::vector<std::uint32_t> slots_{none};
};

}  // namespace headrace

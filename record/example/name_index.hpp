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
  /// A name's length and its two ends, which are all of it up to 16 bytes.
  struct Ends {
    std::size_t size = 0;
    std::uint64_t first = 0;
    std::uint64_t last = 0;

    bool operator==(const Ends&) const = default;
  };

  struct Name {
    Ends ends;
    std::string text;
  };

  [[gnu::always_inline]] static Ends ends_of(std::string_view name) {
    const std::size_t size = name.size();
    const auto load_ends = [&]<class Word>(Word /*type*/) {
      return Ends{size, load<Word>(name.data()), load<Word>(name.data() + size - sizeof(Word))};
    };
    if (size > 8) return load_ends(std::uint64_t());
    if (size >= 4) return load_ends(std::uint32_t());
    if (size >= 2) return load_ends(std::uint16_t());
    return size == 1 ? load_ends(std::uint8_t()) : Ends();
  }

  static std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = __uint128_t{a ^ 0x9e3779b97f4a7c15} * (b ^ 0xd6e8feb86659fd93);
    return static_cast<std::uint64_t>(product ^ product >> 64U);
  }

  /// Where it is, or would go.
  [[gnu::always_inline]] std::size_t slot_of(std::string_view name) const {
    const Ends ends = ends_of(name);
    std::uint64_t hash = mix(ends.first + ends.size, ends.last);
    for (std::size_t at = 8; at + 8 < name.size(); at += 8)
      hash = mix(hash, load<std::uint64_t>(&name[at]));
    for (std::size_t slot = hash;; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == none) return slot;
      const Name& other = names_[slots_[slot]];
      if (other.ends == ends && (name.size() <= 16 || other.text == name)) return slot;
    }
  }

  std::vector<Name> names_;
  std::vector<std::uint32_t> slots_{none};
};

}  // namespace headrace

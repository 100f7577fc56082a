#pragma once

// The Huffman coding of a baseline JPEG scan (ITU-T T.81, F.2.2), where most of the time to decode
// a photograph goes. This reads it two coefficients at a time, and passes even faster over blocks
// that nobody wants.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace headrace::image {

/// One of a file's codes, as tables that its next bits index.
class HuffmanCode {
 public:
  /// From a sound DHT segment: how many codes have each length from 1 to 16, and their symbols.
  /// Returns whether that changes it.
  bool define(std::span<const std::uint8_t, 16> counts, std::span<const std::uint8_t> symbols,
              bool is_ac);

 private:
  friend class HuffmanScan;

  static constexpr unsigned index_bits = 11;

  /// A code, and the bits of the coefficient that follow it. All 0 for what is no code.
  struct Symbol {
    std::uint8_t all_bits = 0;
    std::uint8_t advance = 0;  // In the block's zigzag order. The end of a block leaves it.
    std::uint8_t code_bits = 0;
    std::uint8_t value_bits = 0;
  };

  /// As many symbols as have their codes in an index, up to the end of a block.
  struct Leap {
    std::uint8_t all_bits = 0;
    std::uint8_t advance = 0;
    std::uint16_t room = 0;  // Only from a place before this do all lie within the block.
  };

  /// The same for up to two coefficients that lie wholly in an index. A lone one is there twice.
  struct alignas(8) Group {
    std::uint8_t all_bits = 0;
    std::uint8_t room = 0;
    std::array<std::uint8_t, 2> advances{};  // Each from the place before the group.
    std::array<std::int16_t, 2> values{};
  };

  void make_tables();  // It costs nothing unless the code has changed.
  Symbol symbol_of(unsigned symbol, unsigned code_bits) const;
  Symbol next_symbol(std::uint64_t bits) const;
  Symbol next_long_symbol(std::uint64_t bits) const;
  Leap leap_from(unsigned index) const;
  Group group_from(unsigned index) const;

  std::array<Symbol, 1U << index_bits> short_symbols_{};
  std::array<Leap, 1U << index_bits> leaps_{};
  std::array<Group, 1U << index_bits> groups_{};
  std::array<std::uint8_t, 16> counts_{};
  std::vector<std::uint8_t> symbols_;
  bool is_ac_ = false;
  bool has_tables_ = false;
};

/// Reads a scan's blocks in turn. It takes only what encoders write, and leaves the rest to
/// libjpeg.
class HuffmanScan {
 public:
  /// One of the blocks in each minimum coded unit.
  struct Block {
    HuffmanCode* dc;
    HuffmanCode* ac;
    std::size_t component;  ///< Below 4.
    bool is_wanted;
  };

  /// `bytes` start after the scan's header. Returns how many of them are the scan, or 0 if no
  /// marker ends it. A unit has up to 10 blocks.
  std::size_t open(std::string_view bytes, std::span<const Block> unit, unsigned restart_interval);

  /// Writes the wanted blocks of the next unit, which must hold zeros, in natural order. With null,
  /// it passes over the unit. False if the data is damaged.
  bool read_unit(std::int16_t* const* blocks);

  /// Whether the units so far have used all of the scan.
  bool is_at_end() const { return interval_ + 1 == interval_ends_.size() && ends_interval(); }

 private:
  class Bits;

  static bool read_ac(const HuffmanCode& code, Bits& bits, std::int16_t* block);
  static bool pass_ac(const HuffmanCode& code, Bits& bits);
  bool ends_interval() const { return (position_ + 7) / 8 == interval_ends_[interval_]; }
  bool restart();

  std::vector<std::uint8_t> data_;  // Without stuffed zeros and markers, and with room after it.
  std::vector<std::size_t> interval_ends_;
  std::vector<Block> unit_;
  unsigned restart_interval_ = 0;

  std::size_t position_ = 0;  // In bits.
  std::size_t interval_ = 0;
  unsigned units_in_interval_ = 0;
  std::array<std::uint32_t, 4> last_dc_{};
};

}  // namespace headrace::image

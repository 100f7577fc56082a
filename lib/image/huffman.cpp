#include "lib/image/huffman.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace headrace::image {
namespace {

constexpr unsigned block_size = 64;

/// The most that one unit can read past the data: no coefficient takes more than 4 bytes.
constexpr std::size_t overrun_bytes = 10 * block_size * 4 + 16;

/// Where each place in the zigzag order is. As in libjpeg, those past the end fall on the last.
constexpr auto natural_order = [] {
  std::array<std::uint8_t, 2 * block_size> order{};
  order.fill(block_size - 1);
  std::size_t place = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int along = std::max(diagonal - 7, 0); along <= std::min(diagonal, 7); ++along) {
      const int row = diagonal % 2 == 1 ? along : diagonal - along;
      order[place++] = static_cast<std::uint8_t>(8 * row + diagonal - row);
    }
  }
  return order;
}();

/// The number in the top bits. A negative one has its bits inverted, and so starts with 0.
std::int32_t value_in(std::uint64_t bits, unsigned count) {
  const std::int64_t if_negative = ~static_cast<std::int64_t>(bits) >> 63;
  const std::uint64_t size = (bits ^ if_negative) >> 1U >> (63U - count);
  return static_cast<std::int32_t>((size ^ if_negative) - if_negative);
}

}  // namespace

bool HuffmanCode::define(std::span<const std::uint8_t, 16> counts,
                         std::span<const std::uint8_t> symbols, bool is_ac) {
  if (is_ac == is_ac_ && std::ranges::equal(counts, counts_) &&
      std::ranges::equal(symbols, symbols_))
    return false;
  symbols_.assign(symbols.begin(), symbols.end());
  std::ranges::copy(counts, counts_.begin());
  is_ac_ = is_ac;
  has_tables_ = false;
  return true;
}

void HuffmanCode::make_tables() {
  if (std::exchange(has_tables_, true)) return;
  // Codes are given out in order, shortest first, and each owns all indices that start with it.
  auto* entry = short_symbols_.begin();
  auto symbol = symbols_.begin();
  for (unsigned length = 1; length <= index_bits; ++length) {
    for (unsigned i = 0; i < counts_[length - 1]; ++i) {
      entry = std::fill_n(entry, 1U << (index_bits - length), symbol_of(*symbol++, length));
    }
  }
  std::fill(entry, short_symbols_.end(), Symbol());
  for (unsigned index = 0; is_ac_ && index < leaps_.size(); ++index) {
    leaps_[index] = leap_from(index);
    groups_[index] = group_from(index);
  }
}

HuffmanCode::Symbol HuffmanCode::symbol_of(unsigned symbol, unsigned code_bits) const {
  const unsigned zeros = symbol >> 4U;
  const unsigned value_bits = symbol & 15U;
  const bool ends_block = is_ac_ && value_bits == 0 && zeros != 15;
  return {static_cast<std::uint8_t>(code_bits + value_bits),
          static_cast<std::uint8_t>(ends_block ? block_size : zeros + 1),
          static_cast<std::uint8_t>(code_bits), static_cast<std::uint8_t>(value_bits)};
}

HuffmanCode::Leap HuffmanCode::leap_from(unsigned index) const {
  Leap leap;
  while (leap.all_bits < index_bits && leap.advance < block_size) {
    const Symbol next = short_symbols_[(index << leap.all_bits) % short_symbols_.size()];
    if (next.all_bits == 0 || leap.all_bits + next.code_bits > int{index_bits}) break;
    leap.room = block_size - leap.advance;
    leap.all_bits += next.all_bits;
    leap.advance += next.advance;
  }
  return leap;
}

HuffmanCode::Group HuffmanCode::group_from(unsigned index) const {
  Group group;
  for (std::size_t i = 0; i < group.values.size() && group.advances.back() < block_size; ++i) {
    const std::uint64_t bits = std::uint64_t{index} << (64 - index_bits) << group.all_bits;
    const Symbol next = short_symbols_[bits >> (64 - index_bits)];
    if (next.all_bits == 0 || group.all_bits + next.all_bits > int{index_bits}) break;
    group.room = block_size - group.advances.back();
    group.all_bits += next.all_bits;
    const int advance = group.advances.back() + next.advance;
    std::fill(group.advances.begin() + i, group.advances.end(), advance);
    std::fill(group.values.begin() + i, group.values.end(),
              value_in(bits << next.code_bits, next.value_bits));
  }
  return group;
}

inline HuffmanCode::Symbol HuffmanCode::next_symbol(std::uint64_t bits) const {
  const Symbol symbol = short_symbols_[bits >> (64 - index_bits)];
  if (symbol.all_bits == 0) [[unlikely]]
    return next_long_symbol(bits);
  return symbol;
}

HuffmanCode::Symbol HuffmanCode::next_long_symbol(std::uint64_t bits) const {
  std::uint64_t first_code = 0;
  std::size_t first_symbol = 0;
  for (unsigned length = 1; length <= counts_.size(); ++length) {
    const std::uint64_t number = (bits >> (64 - length)) - first_code;
    if (number < counts_[length - 1]) return symbol_of(symbols_[first_symbol + number], length);
    first_symbol += counts_[length - 1];
    first_code = 2 * (first_code + counts_[length - 1]);
  }
  return {};
}

/// The next bits of the data, from the top down.
class HuffmanScan::Bits {
 public:
  Bits(const std::uint8_t* data, std::size_t position) : data_(data), position_(position) {
    top_ = load();
  }

  std::size_t position() const { return position_; }

  /// At least 26 bits, which are enough to find a code. They are there soonest.
  std::uint64_t peek() const { return top_; }

  /// Takes up to 31 bits. The load does not wait for the count, so only the shift delays peek().
  void take(unsigned count) {
    top_ = load() << count;
    position_ += count;
  }

  std::int32_t take_value(const HuffmanCode::Symbol& symbol) {
    const std::uint64_t rest = load() << symbol.code_bits;
    take(symbol.all_bits);
    return value_in(rest, symbol.value_bits);
  }

 private:
  /// At least 57 bits.
  std::uint64_t load() const {
    std::uint64_t word = 0;
    std::memcpy(&word, data_ + position_ / 8, sizeof word);
    if (std::endian::native == std::endian::little) word = __builtin_bswap64(word);
    return word << position_ % 8;
  }

  const std::uint8_t* data_;
  std::size_t position_;
  std::uint64_t top_ = 0;
};

std::size_t HuffmanScan::open(std::string_view bytes, std::span<const Block> unit,
                              unsigned restart_interval) {
  const std::size_t needed = bytes.size() + overrun_bytes;
  if (data_.size() < needed || data_.size() > std::max(2 * needed, std::size_t{16} << 20U)) {
    data_ = std::vector<std::uint8_t>(needed + needed / 4);
  }
  unit_.assign(unit.begin(), unit.end());
  for (const Block& block : unit) {
    block.dc->make_tables();
    block.ac->make_tables();
  }
  restart_interval_ = restart_interval;
  position_ = interval_ = units_in_interval_ = 0;
  last_dc_ = {};
  interval_ends_.clear();

  constexpr std::uint8_t first_restart = 0xd0;
  for (std::size_t size = 0, next = 0;;) {
    const std::size_t mark = bytes.find('\xff', next);
    if (mark >= bytes.size() - 1 || bytes.empty()) return 0;
    std::memcpy(&data_[size], &bytes[next], mark + 1 - next);
    size += mark - next;
    next = mark + 2;
    const auto code = static_cast<std::uint8_t>(bytes[mark + 1]);
    if (code == 0) {
      ++size;  // The 0xff is data.
      continue;
    }
    const bool is_next_restart = code == first_restart + interval_ends_.size() % 8;
    interval_ends_.push_back(size);
    if (!is_next_restart) return mark;
  }
}

bool HuffmanScan::restart() {
  if (!ends_interval() || interval_ + 1 == interval_ends_.size()) return false;
  position_ = 8 * interval_ends_[interval_++];
  units_in_interval_ = 0;
  last_dc_ = {};
  return true;
}

inline bool HuffmanScan::read_ac(const HuffmanCode& code, Bits& bits, std::int16_t* block) {
  std::size_t place = 1;
  do {
    const HuffmanCode::Group& group = code.groups_[bits.peek() >> (64 - HuffmanCode::index_bits)];
    if (place < group.room) [[likely]] {
      bits.take(group.all_bits);
      for (std::size_t i = 0; i < group.values.size(); ++i) {
        block[natural_order[place + group.advances[i] - 1]] = group.values[i];
      }
      place += group.advances.back();
      continue;
    }
    const HuffmanCode::Symbol symbol = code.next_symbol(bits.peek());
    if (symbol.all_bits == 0) return false;
    place += symbol.advance;
    block[natural_order[place - 1]] = static_cast<std::int16_t>(bits.take_value(symbol));
  } while (place < block_size);
  return true;
}

inline bool HuffmanScan::pass_ac(const HuffmanCode& code, Bits& bits) {
  unsigned place = 1;
  do {
    const HuffmanCode::Leap leap = code.leaps_[bits.peek() >> (64 - HuffmanCode::index_bits)];
    if (place < leap.room) [[likely]] {
      place += leap.advance;
      bits.take(leap.all_bits);
      continue;
    }
    const HuffmanCode::Symbol symbol = code.next_symbol(bits.peek());
    if (symbol.all_bits == 0) return false;
    place += symbol.advance;
    bits.take(symbol.all_bits);
  } while (place < block_size);
  return true;
}

bool HuffmanScan::read_unit(std::int16_t* const* blocks) {
  if (restart_interval_ > 0 && units_in_interval_ == restart_interval_ && !restart()) return false;
  ++units_in_interval_;
  Bits bits(data_.data(), position_);
  for (std::size_t i = 0; i < unit_.size(); ++i) {
    const auto [dc, ac, component, is_wanted] = unit_[i];
    const HuffmanCode::Symbol symbol = dc->next_symbol(bits.peek());
    if (symbol.all_bits == 0) return false;
    last_dc_[component] += static_cast<std::uint32_t>(bits.take_value(symbol));
    if (blocks != nullptr && is_wanted) {
      blocks[i][0] = static_cast<std::int16_t>(last_dc_[component]);
      if (!read_ac(*ac, bits, blocks[i])) return false;
    } else if (!pass_ac(*ac, bits)) {
      return false;
    }
  }
  position_ = bits.position();
  return position_ <= 8 * interval_ends_[interval_];
}

}  // namespace headrace::image

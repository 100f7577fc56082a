#include "record/wire.hpp"

#include <array>
#include <bit>

#include "record/frame.hpp"

namespace headrace::wire {
namespace {

constexpr std::size_t block_size = 64;
constexpr std::uint64_t low_bits = 0x0101010101010101;

/// Eight bytes, each 1 if the byte there ends a varint.
std::uint64_t ends_in_word(const char* bytes) {
  return (~load<std::uint64_t>(bytes) >> 7U) & low_bits;
}

/// A bit for each of the first `size` bytes that ends a varint.
std::uint64_t ends_in_block(const char* block, std::size_t size) {
  constexpr std::uint64_t gather = 0x0102040810204080;  // Moves each byte's bit to the top byte.
  std::uint64_t ends = 0;
  for (std::size_t i = 0; i < block_size; i += 8)
    ends |= (ends_in_word(block + i) * gather) >> 56U << i;
  return ends & (UINT64_MAX >> (block_size - size));
}

/// At least four bytes must be readable.
[[gnu::always_inline]] inline std::int64_t decode_one(const char* bytes, std::size_t size) {
  if (size > 4) return static_cast<std::int64_t>(read_varint(bytes, bytes + size, 10));
  static constexpr std::array<std::uint32_t, 5> masks{0, 0x7f, 0x7f7f, 0x7f7f7f, 0x7f7f7f7f};
  std::uint32_t word = load<std::uint32_t>(bytes) & masks[size];
  word -= (word & 0x7f007f00U) >> 1U;     // Closes the gap in each pair of bytes,
  return word - (word >> 16U) * 0xc000U;  // and the one between the pairs.
}

}  // namespace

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
  std::size_t count = 0;
  for (; run.size() >= 8; run.remove_prefix(8)) {
    count += (ends_in_word(run.data()) * low_bits) >> 56U;  // Sums the bytes into the top one.
  }
  for (const char byte : run) count += ends_varint(byte) ? 1 : 0;
  return count;
}

// Token ids mix lengths at random, so a branch on each byte would often be guessed wrong, and each
// varint would wait for the length of the one before. So the ends in a block are all found first.
std::int64_t* decode_varints(std::string_view run, std::int64_t* out) {
  if (run.size() < 8) {
    const char* const end = run.data() + run.size();
    for (const char* at = run.data(); at != end;)
      *out++ = static_cast<std::int64_t>(read_varint(at, end, 10));
    return out;
  }
  while (!run.empty()) {
    std::array<char, block_size + 4> block{};  // With room to load a word at any byte.
    const std::size_t size = run.copy(block.data(), block_size);
    std::size_t start = 0;
    for (std::uint64_t ends = ends_in_block(block.data(), size); ends != 0; ends &= ends - 1) {
      const std::size_t stop = static_cast<unsigned>(std::countr_zero(ends)) + 1;
      *out++ = decode_one(&block[start], stop - start);
      start = stop;
    }
    if (start == 0) throw Malformed();
    run.remove_prefix(start);
  }
  return out;
}

}  // namespace headrace::wire

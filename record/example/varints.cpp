// Token ids mix lengths at random, so a branch on each byte would often be guessed wrong. Instead
// the pattern of ends in eight bytes picks a shuffle, which moves each varint there to a lane of
// its own. The idea is from Plaisance, Kurz and Lemire, "Vectorized VByte decoding" (2015).

#include "record/example/varints.hpp"

#include <algorithm>
#include <array>

#include "lib/base/bytes.hpp"
#include "record/example/wire.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "record/example/varints.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef HEADRACE_VARINT_SHUFFLES
#define HEADRACE_VARINT_SHUFFLES
namespace headrace::wire {
namespace {

/// For each of eight 32-bit lanes, the bytes to take. One with the high bit set gives zero.
using Shuffle = std::array<std::uint8_t, 32>;

/// By the pattern of ends. No varint that is longer than a lane comes here.
alignas(32) constexpr std::array<Shuffle, 256> shuffles = [] {
  std::array<Shuffle, 256> all{};
  for (unsigned ends = 0; ends < all.size(); ++ends) {
    all[ends].fill(0x80);
    std::size_t lane = 0;
    std::size_t length = 0;
    for (std::uint8_t byte = 0; ends >> byte != 0; ++byte) {
      if (length < 4) all[ends][4 * lane + length++] = byte;
      if ((ends >> byte & 1U) == 0) continue;
      ++lane;
      length = 0;
    }
  }
  return all;
}();

std::size_t decode_one_by_one(std::string_view run, std::int64_t* out) {
  const char* const end = run.data() + run.size();
  std::size_t count = 0;
  for (const char* at = run.data(); at != end; ++count) {
    out[count] = static_cast<std::int64_t>(read_varint(at, end, 10));
  }
  return count;
}

}  // namespace
}  // namespace headrace::wire
#endif

HWY_BEFORE_NAMESPACE();
namespace headrace::wire::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

std::size_t decode_varints_here(std::string_view run, std::span<std::int64_t> room) {
  return decode_one_by_one(run, room.data());
}

void decode_runs_here(std::span<const std::string_view> runs, std::int64_t* out,
                      std::uint32_t* counts) {
  for (const std::string_view run : runs) out += * counts++ = decode_one_by_one(run, out);
}

#else

namespace hn = hwy::HWY_NAMESPACE;

/// Writes eight values, from the 7-bit groups in `word` that a Shuffle picks.
HWY_INLINE void spread(std::uint64_t word, const Shuffle& shuffle, std::int64_t* out) {
  const hn::CappedTag<std::uint8_t, sizeof shuffle> bytes;
  const hn::Repartition<std::uint32_t, decltype(bytes)> lanes;
  const hn::Repartition<std::uint64_t, decltype(bytes)> values;
  const hn::Half<decltype(lanes)> half;
  const auto groups = hn::BitCast(bytes, hn::Set(values, word));
  for (std::size_t i = 0; i < 8; i += hn::Lanes(lanes)) {
    auto v = hn::BitCast(lanes, hn::TableLookupBytesOr0(groups, hn::Load(bytes, &shuffle[4 * i])));
    // This closes the gap in each pair of bytes, and then the one between the pairs.
    v = hn::Sub(v, hn::ShiftRight<1>(hn::And(v, hn::Set(lanes, 0x7f007f00))));
    v = hn::Or(hn::And(v, hn::Set(lanes, 0x3fff)), hn::ShiftLeft<14>(hn::ShiftRight<16>(v)));
    auto* const to = reinterpret_cast<std::uint64_t*>(out + i);
    hn::StoreU(hn::PromoteTo(values, hn::LowerHalf(half, v)), values, to);
    hn::StoreU(hn::PromoteTo(values, hn::UpperHalf(half, v)), values, to + hn::Lanes(values));
  }
}

/// Decodes the varints that end within the next eight bytes, and moves past them. It does nothing
/// and returns false near a long one. Eight bytes must lie before `end`, and `out` have room for
/// eight.
HWY_INLINE bool decode_eight_bytes(const char*& at, const char* end, std::int64_t*& out) {
  const char* const start = std::min(at, end - 8);
  const std::uint64_t loaded = load<std::uint64_t>(start);
  const std::uint64_t word = loaded >> 8 * (at - start);
  const std::uint64_t ends = (~loaded & high_bits) >> 8 * (at - start);
  const std::uint64_t more = word & high_bits;
  if ((more & more >> 8U & more >> 16U & more >> 24U) != 0) return false;

  constexpr std::uint64_t gather = 0x0002040810204081;  // Moves the high bits to the top byte.
  spread(word ^ more, shuffles[(ends * gather) >> 56U], out);
  out += hwy::PopCount(ends);
  at += 8 - hwy::Num0BitsAboveMS1Bit_Nonzero64(ends) / 8;
  return true;
}

std::size_t decode_varints_here(std::string_view run, std::span<std::int64_t> room) {
  const char* const end = run.data() + run.size();
  std::int64_t* out = room.data();
  for (const char* at = run.data(); at != end;) {
    if (room.data() + room.size() - out >= 8 && decode_eight_bytes(at, end, out)) continue;
    *out++ = static_cast<std::int64_t>(read_varint(at, end, 10));
  }
  return out - room.data();
}

void decode_runs_here(std::span<const std::string_view> runs, std::int64_t* out,
                      std::uint32_t* counts) {
  for (const std::string_view run : runs) {
    const std::int64_t* const first = out;
    const char* const end = run.data() + run.size();
    for (const char* at = run.data(); at != end;) {
      if (HWY_LIKELY(decode_eight_bytes(at, end, out))) continue;
      *out++ = static_cast<std::int64_t>(read_varint(at, end, 10));
    }
    *counts++ = static_cast<std::uint32_t>(out - first);
  }
}

#endif

}  // namespace
}  // namespace headrace::wire::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::wire {

HWY_EXPORT(decode_varints_here);
HWY_EXPORT(decode_runs_here);

std::size_t count_varints(std::string_view run) {
  if (!run.empty() && !ends_varint(run.back())) throw Malformed();
  // A product with this sums a word's bytes into the top one.
  constexpr std::uint64_t low_bits = high_bits >> 7U;
  const auto count_ends = [](std::uint64_t ends) {
    return ((ends >> 7U & low_bits) * low_bits) >> 56U;
  };
  std::size_t count = 0;
  if (run.size() < 8) {
    for (const char byte : run) count += ends_varint(byte) ? 1 : 0;
    return count;
  }
  // The odd bytes come first, so that no load passes the end.
  const std::size_t odd = run.size() % 8;
  count = count_ends(~load<std::uint64_t>(run.data()) << 8U << (56 - 8 * odd));
  for (std::size_t i = odd; i < run.size(); i += 8)
    count += count_ends(~load<std::uint64_t>(&run[i]));
  return count;
}

std::size_t decode_varints(std::string_view run, std::span<std::int64_t> room) {
  if (run.size() < 8) return decode_one_by_one(run, room.data());
  return HWY_DYNAMIC_DISPATCH(decode_varints_here)(run, room);
}

void decode_runs_of_features(std::span<const std::string_view> runs, std::int64_t* out,
                             std::uint32_t* counts) {
  HWY_DYNAMIC_DISPATCH(decode_runs_here)(runs, out, counts);
}

}  // namespace headrace::wire
#endif

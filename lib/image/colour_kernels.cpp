#include "lib/image/colour_kernels.hpp"

#include <algorithm>
#include <cstddef>

// Highway compiles this file once for each instruction set. The compiler then makes vectors of the
// plain loops too.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/image/colour_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Calls `work(d, i)` for whole vectors of T, and then for each place that is left.
template <class T, class Work>
HWY_INLINE void for_vectors(std::int64_t count, Work work) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) work(d, i);
  for (; i < count; ++i) work(hn::CappedTag<T, 1>(), i);
}

template <class D>
HWY_INLINE auto load_widened(D d, const std::uint8_t* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, D>(), from));
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE void load_rgb(D d, const std::uint8_t* from, V& red, V& green, V& blue) {
  const hn::Rebind<std::uint8_t, D> bytes;
  auto r = hn::Zero(bytes);
  auto g = r;
  auto b = r;
  hn::LoadInterleaved3(bytes, from, r, g, b);
  red = hn::PromoteTo(d, r);
  green = hn::PromoteTo(d, g);
  blue = hn::PromoteTo(d, b);
}

void move_from_here(const std::uint8_t* plain, float factor, std::span<std::uint8_t> values) {
  for_vectors<std::int32_t>(std::ssize(values), [=](auto d, std::int64_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> floats;
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    const auto base = hn::ConvertTo(floats, load_widened(d, plain + i));
    const auto value = hn::ConvertTo(floats, load_widened(d, values.data() + i));
    const auto moved = hn::Add(base, hn::Mul(hn::Set(floats, factor), hn::Sub(value, base)));
    hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(d, moved)), bytes, values.data() + i);
  });
}

// The weights are 19,595, 38,470 and 7,471 in 65,536. Their high and low bytes are summed apart, so
// that all fits in 16 bits.
void write_luma_here(const std::uint8_t* rgb, std::int64_t pixels, std::uint8_t* grey,
                     int channels) {
  for_vectors<std::uint16_t>(pixels, [=](auto d, std::int64_t i) HWY_ATTR {
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    auto red = hn::Zero(d);
    auto green = red;
    auto blue = red;
    load_rgb(d, rgb + 3 * i, red, green, blue);
    const auto weighted = [&](std::uint16_t r, std::uint16_t g, std::uint16_t b) HWY_ATTR {
      return hn::Add(hn::Add(hn::Mul(red, hn::Set(d, r)), hn::Mul(green, hn::Set(d, g))),
                     hn::Mul(blue, hn::Set(d, b)));
    };
    const auto sum = hn::Add(weighted(76, 150, 29), hn::ShiftRight<8>(weighted(139, 70, 47)));
    const auto rounded = hn::ShiftRight<8>(hn::Add(sum, hn::Set(d, 128)));
    const auto luma = hn::DemoteTo(bytes, hn::BitCast(hn::RebindToSigned<decltype(d)>(), rounded));
    if (channels == 1) {
      hn::StoreU(luma, bytes, grey + i);
    } else {
      hn::StoreInterleaved3(luma, luma, luma, bytes, grey + 3 * i);
    }
  });
}

void smooth_row_here(const std::uint8_t* row, std::int64_t pitch, std::int64_t channels,
                     std::int64_t length, std::uint8_t* out) {
  for_vectors<std::int16_t>(length, [=](auto d, std::int64_t i) HWY_ATTR {
    const hn::Rebind<std::uint8_t, decltype(d)> bytes;
    auto sum = hn::Add(hn::ShiftLeft<2>(load_widened(d, row + i)), hn::Set(d, 6));
    for (std::int64_t y = -1; y <= 1; ++y) {
      for (std::int64_t x = -1; x <= 1; ++x) {
        sum = hn::Add(sum, load_widened(d, row + i + y * pitch + x * channels));
      }
    }
    const auto thirteenth = hn::MulHigh(sum, hn::Set(d, 5042));
    hn::StoreU(hn::DemoteTo(bytes, thirteenth), bytes, out + i);
  });
}

// In sixths of the wheel from red, between -1 and 5.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V hue_of(D d, V red, V green, V blue, V highest, V chroma) {
  const auto is_red = hn::Eq(red, highest);
  const auto is_green = hn::Eq(green, highest);
  const V primary =
      hn::IfThenZeroElse(is_red, hn::IfThenElse(is_green, hn::Set(d, 2), hn::Set(d, 4)));
  const V lean = hn::IfThenElse(is_red, hn::Sub(green, blue),
                                hn::IfThenElse(is_green, hn::Sub(blue, red), hn::Sub(red, green)));
  return hn::Add(primary, hn::Div(lean, hn::Max(chroma, hn::Set(d, 1))));
}

// A channel is at its highest within a sixth of the wheel from its own hue, and at its lowest
// beyond two sixths.
void turn_hue_here(std::uint8_t* rgb, std::int64_t pixels, float share) {
  for_vectors<std::int32_t>(pixels, [=](auto integers, std::int64_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(integers)> d;
    const hn::Rebind<std::uint8_t, decltype(integers)> bytes;
    auto r = hn::Zero(integers);
    auto g = r;
    auto b = r;
    load_rgb(integers, rgb + 3 * i, r, g, b);
    const auto red = hn::ConvertTo(d, r);
    const auto green = hn::ConvertTo(d, g);
    const auto blue = hn::ConvertTo(d, b);
    const auto highest = hn::Max(red, hn::Max(green, blue));
    const auto chroma = hn::Sub(highest, hn::Min(red, hn::Min(green, blue)));
    const auto hue = hn::Add(hue_of(d, red, green, blue, highest, chroma), hn::Set(d, 6 * share));
    const auto channel = [&](float own_hue) HWY_ATTR {
      const auto apart = hn::Abs(hn::Sub(hue, hn::Set(d, own_hue)));
      const auto distance = hn::Min(apart, hn::Abs(hn::Sub(apart, hn::Set(d, 6))));
      const auto fall = hn::Clamp(hn::Sub(distance, hn::Set(d, 1)), hn::Zero(d), hn::Set(d, 1));
      const auto value = hn::Add(hn::Sub(highest, hn::Mul(chroma, fall)), hn::Set(d, 0.5F));
      return hn::DemoteTo(bytes, hn::ConvertTo(integers, value));
    };
    hn::StoreInterleaved3(channel(0), channel(2), channel(4), bytes, rgb + 3 * i);
  });
}

// Highway's own conversions do not round alike on all instruction sets. These take and give the
// bits in 32-bit lanes.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V float16_to_float32(D d, V half) {
  const hn::Rebind<float, D> floats;
  const V size = hn::And(half, hn::Set(d, 0x7fff));
  const V tiny = hn::BitCast(d, hn::Mul(hn::ConvertTo(floats, size), hn::Set(floats, 0x1p-24F)));
  const V raise = hn::IfThenElse(hn::Lt(size, hn::Set(d, 0x7c00)), hn::Set(d, 112 << 23),
                                 hn::Set(d, 224 << 23));
  const V usual = hn::Add(hn::ShiftLeft<13>(size), raise);
  return hn::Or(hn::ShiftLeft<16>(hn::Xor(half, size)),
                hn::IfThenElse(hn::Lt(size, hn::Set(d, 0x400)), tiny, usual));
}

template <int Bits, class D, class V = hn::Vec<D>>
HWY_INLINE V without_low_bits(D d, V size) {
  const V is_odd = hn::And(hn::ShiftRight<Bits>(size), hn::Set(d, 1));
  return hn::ShiftRight<Bits>(hn::Add(hn::Add(size, is_odd), hn::Set(d, (1 << (Bits - 1)) - 1)));
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE V float32_to_half(D d, V value, bool is_bfloat) {
  const hn::Rebind<float, D> floats;
  const V size = hn::And(value, hn::Set(d, INT32_MAX));
  const V sign = hn::And(hn::ShiftRight<16>(value), hn::Set(d, 0x8000));
  const auto is_nan = hn::Gt(size, hn::Set(d, 0x7f80'0000));
  if (is_bfloat)
    return hn::IfThenElse(is_nan, hn::Set(d, 0x7fc0), hn::Or(sign, without_low_bits<16>(d, size)));
  // Beside one half, a float's last bit is worth the smallest float16.
  const auto one_half = hn::Set(floats, 0.5F);
  const V tiny = hn::Sub(hn::BitCast(d, hn::Add(hn::BitCast(floats, size), one_half)),
                         hn::BitCast(d, one_half));
  const V usual =
      hn::Min(without_low_bits<13>(d, hn::Sub(size, hn::Set(d, 112 << 23))), hn::Set(d, 0x7c00));
  const V half = hn::IfThenElse(hn::Lt(size, hn::Set(d, 113 << 23)), tiny, usual);
  return hn::IfThenElse(is_nan, hn::Set(d, 0x7e00), hn::Or(sign, half));
}

void blend_halves_here(std::span<std::uint16_t> own, const std::uint16_t* other, float kept,
                       bool is_bfloat) {
  for_vectors<std::int32_t>(std::ssize(own), [=](auto d, std::int64_t i) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> floats;
    const hn::Rebind<std::uint16_t, decltype(d)> halves;
    const auto share_of = [&](const std::uint16_t* from, float share) HWY_ATTR {
      const auto half = hn::PromoteTo(d, hn::LoadU(halves, from + i));
      const auto value = is_bfloat ? hn::ShiftLeft<16>(half) : float16_to_float32(d, half);
      return hn::Mul(hn::BitCast(floats, value), hn::Set(floats, share));
    };
    const auto sum = hn::BitCast(d, hn::Add(share_of(own.data(), kept), share_of(other, 1 - kept)));
    hn::StoreU(hn::DemoteTo(halves, float32_to_half(d, sum, is_bfloat)), halves, own.data() + i);
  });
}

void keep_bits_here(std::span<std::uint8_t> values, std::uint8_t mask) {
  for (std::uint8_t& value : values) value &= mask;
}

void invert_from_here(std::span<std::uint8_t> values, std::uint8_t lowest) {
  for (std::uint8_t& value : values) value = value >= lowest ? 255 - value : value;
}

std::int64_t sum_of_here(std::span<const std::uint8_t> values) {
  std::int64_t sum = 0;
  for (const std::uint8_t value : values) sum += value;
  return sum;
}

Extremes extremes_of_here(std::span<const std::uint8_t> values, int channels) {
  constexpr std::size_t run = 192;  // Whole pixels, and whole vectors.
  std::array<std::uint8_t, run> lowest{};
  std::array<std::uint8_t, run> highest{};
  lowest.fill(255);
  for (std::size_t start = 0; start < values.size(); start += run) {
    const auto count = static_cast<std::int64_t>(std::min(run, values.size() - start));
    for_vectors<std::uint8_t>(count, [&](auto d, std::int64_t i) HWY_ATTR {
      const auto value = hn::LoadU(d, values.data() + start + i);
      hn::StoreU(hn::Min(hn::LoadU(d, lowest.data() + i), value), d, lowest.data() + i);
      hn::StoreU(hn::Max(hn::LoadU(d, highest.data() + i), value), d, highest.data() + i);
    });
  }
  Extremes all;
  for (std::size_t i = 0; i < run; ++i) {
    all.lowest[i % channels] = std::min(all.lowest[i % channels], lowest[i]);
    all.highest[i % channels] = std::max(all.highest[i % channels], highest[i]);
  }
  return all;
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(move_from_here);
HWY_EXPORT(write_luma_here);
HWY_EXPORT(smooth_row_here);
HWY_EXPORT(turn_hue_here);
HWY_EXPORT(blend_halves_here);
HWY_EXPORT(keep_bits_here);
HWY_EXPORT(invert_from_here);
HWY_EXPORT(sum_of_here);
HWY_EXPORT(extremes_of_here);

void move_from(const std::uint8_t* plain, float factor, std::span<std::uint8_t> values) {
  HWY_DYNAMIC_DISPATCH(move_from_here)(plain, factor, values);
}

void write_luma(const std::uint8_t* rgb, std::int64_t pixels, std::uint8_t* grey, int channels) {
  HWY_DYNAMIC_DISPATCH(write_luma_here)(rgb, pixels, grey, channels);
}

void smooth_row(const std::uint8_t* row, std::int64_t pitch, std::int64_t channels,
                std::int64_t length, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(smooth_row_here)(row, pitch, channels, length, out);
}

void turn_hue(std::uint8_t* rgb, std::int64_t pixels, float share) {
  HWY_DYNAMIC_DISPATCH(turn_hue_here)(rgb, pixels, share);
}

void blend_halves(std::span<std::uint16_t> own, const std::uint16_t* other, float kept,
                  bool is_bfloat) {
  HWY_DYNAMIC_DISPATCH(blend_halves_here)(own, other, kept, is_bfloat);
}

void keep_bits(std::span<std::uint8_t> values, std::uint8_t mask) {
  HWY_DYNAMIC_DISPATCH(keep_bits_here)(values, mask);
}

void invert_from(std::span<std::uint8_t> values, std::uint8_t lowest) {
  HWY_DYNAMIC_DISPATCH(invert_from_here)(values, lowest);
}

std::int64_t sum_of(std::span<const std::uint8_t> values) {
  return HWY_DYNAMIC_DISPATCH(sum_of_here)(values);
}

Extremes extremes_of(std::span<const std::uint8_t> values, int channels) {
  return HWY_DYNAMIC_DISPATCH(extremes_of_here)(values, channels);
}

}  // namespace headrace::image
#endif

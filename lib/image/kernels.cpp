#include "lib/image/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/image/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Channels are held in 16-bit lanes, where the product of two of them fits.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V on_white(D d, V value, V alpha) {
  const V white = hn::Set(d, 255);
  const V ink = hn::Add(hn::Mul(hn::Sub(white, value), alpha), hn::Set(d, 128));
  return hn::Sub(white, hn::ShiftRight<8>(hn::Add(ink, hn::ShiftRight<8>(ink))));  // ink / 255
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE V luma(D d, V red, V green, V blue) {
  V sum = hn::Add(hn::Mul(red, hn::Set(d, 77)), hn::Set(d, 128));
  sum = hn::Add(sum, hn::Mul(green, hn::Set(d, 150)));
  sum = hn::Add(sum, hn::Mul(blue, hn::Set(d, 29)));
  return hn::ShiftRight<8>(sum);
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE void load_pixels(D d, const std::uint8_t* from, int channels, V& red, V& green, V& blue,
                            V& alpha) {
  const hn::Rebind<std::uint8_t, D> bytes;
  auto r = hn::Set(bytes, 255);
  auto g = r;
  auto b = r;
  auto a = r;
  if (channels == 1) r = hn::LoadU(bytes, from);
  if (channels == 2) hn::LoadInterleaved2(bytes, from, r, a);
  if (channels == 3) hn::LoadInterleaved3(bytes, from, r, g, b);
  if (channels == 4) hn::LoadInterleaved4(bytes, from, r, g, b, a);
  red = hn::PromoteTo(d, r);
  green = channels < 3 ? red : hn::PromoteTo(d, g);
  blue = channels < 3 ? red : hn::PromoteTo(d, b);
  alpha = hn::PromoteTo(d, a);
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE auto as_bytes(D /*d*/, V values) {
  return hn::DemoteTo(hn::Rebind<std::uint8_t, D>(), hn::BitCast(hn::RebindToSigned<D>(), values));
}

template <class D>
HWY_INLINE void convert_pixels(D d, const std::uint8_t* from, int from_channels, std::uint8_t* to,
                               int to_channels) {
  const hn::Rebind<std::uint8_t, D> bytes;
  auto red = hn::Zero(d);
  auto green = red;
  auto blue = red;
  auto alpha = red;
  load_pixels(d, from, from_channels, red, green, blue, alpha);
  if (to_channels == 1) {
    hn::StoreU(as_bytes(d, on_white(d, luma(d, red, green, blue), alpha)), bytes, to);
  } else if (to_channels == 2) {
    hn::StoreInterleaved2(as_bytes(d, luma(d, red, green, blue)), as_bytes(d, alpha), bytes, to);
  } else if (to_channels == 3) {
    hn::StoreInterleaved3(as_bytes(d, on_white(d, red, alpha)),
                          as_bytes(d, on_white(d, green, alpha)),
                          as_bytes(d, on_white(d, blue, alpha)), bytes, to);
  } else {
    hn::StoreInterleaved4(as_bytes(d, red), as_bytes(d, green), as_bytes(d, blue),
                          as_bytes(d, alpha), bytes, to);
  }
}

void convert_channels_here(const std::uint8_t* from, int from_channels, std::int64_t pixels,
                           std::uint8_t* to, int to_channels) {
  const hn::ScalableTag<std::uint16_t> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t i = 0;
  for (; i + lanes <= pixels; i += lanes) {
    convert_pixels(d, from + i * from_channels, from_channels, to + i * to_channels, to_channels);
  }
  for (const hn::CappedTag<std::uint16_t, 1> one; i < pixels; ++i) {
    convert_pixels(one, from + i * from_channels, from_channels, to + i * to_channels, to_channels);
  }
}

// A vector of 16 bytes holds five pixels, and a byte of the one before them. That lands on the next
// pixel of the result, which is written later.
void mirror_rgb_here(const std::uint8_t* row, std::int64_t width, std::uint8_t* out) {
  const std::uint8_t* end = row + 3 * width;
#if HWY_TARGET != HWY_SCALAR
  const hn::FixedTag<std::uint8_t, 16> d;
  constexpr std::array<std::uint8_t, 16> order{13, 14, 15, 10, 11, 12, 7, 8,
                                               9,  4,  5,  6,  1,  2,  3, 0};
  for (const auto mirror = hn::LoadU(d, order.data()); end - row >= 16; end -= 15, out += 15) {
    hn::StoreU(hn::TableLookupBytes(hn::LoadU(d, end - 16), mirror), d, out);
  }
#endif
  for (; end > row; end -= 3) out = std::copy_n(end - 3, 3, out);
}

void split_rgb_here(const std::uint8_t* pixels, std::int64_t count, std::uint8_t* out) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  std::int64_t i = 0;
  for (auto red = hn::Zero(d), green = red, blue = red; i + lanes <= count; i += lanes) {
    hn::LoadInterleaved3(d, pixels + 3 * i, red, green, blue);
    hn::StoreU(red, d, out + i);
    hn::StoreU(green, d, out + count + i);
    hn::StoreU(blue, d, out + 2 * count + i);
  }
  for (; i < count; ++i) {
    for (int channel = 0; channel < 3; ++channel)
      out[channel * count + i] = pixels[3 * i + channel];
  }
}

template <PngFilter Filter, class D, class V = hn::Vec<D>>
HWY_INLINE V predict(D /*d*/, V left, V above, V corner) {
  if constexpr (Filter == PngFilter::sub) return left;
  if constexpr (Filter == PngFilter::average) return hn::ShiftRight<1>(hn::Add(left, above));
  // Paeth's is whichever of the three is nearest to left + above - corner.
  const V rise = hn::Sub(above, corner);
  const V run = hn::Sub(left, corner);
  const V to_left = hn::Abs(rise);
  const V to_above = hn::Abs(run);
  const V to_corner = hn::Abs(hn::Add(rise, run));
  const V other = hn::IfThenElse(hn::Gt(to_above, to_corner), corner, above);
  return hn::IfThenElse(hn::Gt(to_left, hn::Min(to_above, to_corner)), other, left);
}

// Each pixel depends on the one to its left, so a vector holds the channels of just one. Spare
// lanes land on the next pixel, which is written later. Returns where a vector no longer fits.
template <PngFilter Filter, class D>
HWY_INLINE std::int64_t unfilter_from(D d, std::int64_t i, const std::uint8_t* row,
                                      const std::uint8_t* above, std::int64_t length, int step,
                                      std::uint8_t* out) {
  const hn::Rebind<std::uint8_t, D> bytes;
  const auto widen = [&](const std::uint8_t* from)
                         HWY_ATTR { return hn::PromoteTo(d, hn::LoadU(bytes, from)); };
  auto left = i < step ? hn::Zero(d) : widen(out + i - step);
  auto corner = i < step ? hn::Zero(d) : widen(above + i - step);
  for (; i + static_cast<std::int64_t>(hn::Lanes(d)) <= length; i += step) {
    const auto up = widen(above + i);
    left = hn::And(hn::Add(widen(row + i), predict<Filter>(d, left, up, corner)), hn::Set(d, 255));
    corner = up;
    hn::StoreU(hn::DemoteTo(bytes, left), bytes, out + i);
  }
  return i;
}

template <PngFilter Filter>
HWY_INLINE void unfilter_pixels(const std::uint8_t* row, const std::uint8_t* above,
                                std::int64_t length, int pixel_bytes, std::uint8_t* out) {
  const hn::CappedTag<std::int16_t, 4> pixel;
  const bool fits = static_cast<int>(hn::Lanes(pixel)) >= pixel_bytes;
  const std::int64_t done =
      fits ? unfilter_from<Filter>(pixel, 0, row, above, length, pixel_bytes, out) : 0;
  const hn::CappedTag<std::int16_t, 1> one;
  for (std::int64_t i = done; i < std::min(done + pixel_bytes, length); ++i) {
    unfilter_from<Filter>(one, i, row, above, length, pixel_bytes, out);
  }
}

void unfilter_row_here(PngFilter filter, const std::uint8_t* row, const std::uint8_t* above,
                       std::int64_t length, int pixel_bytes, std::uint8_t* out) {
  switch (filter) {
    case PngFilter::none:
      std::copy_n(row, length, out);
      break;
    case PngFilter::up:
      for (std::int64_t i = 0; i < length; ++i) out[i] = row[i] + above[i];
      break;
    case PngFilter::sub:
      unfilter_pixels<PngFilter::sub>(row, above, length, pixel_bytes, out);
      break;
    case PngFilter::average:
      unfilter_pixels<PngFilter::average>(row, above, length, pixel_bytes, out);
      break;
    case PngFilter::paeth:
      unfilter_pixels<PngFilter::paeth>(row, above, length, pixel_bytes, out);
      break;
  }
}

template <class D>
HWY_INLINE auto load_floats(D d, const float* from) {
  return hn::LoadU(d, from);
}

template <class D, class Level>
HWY_INLINE auto load_floats(D d, const Level* from) {
  const auto levels = hn::LoadU(hn::Rebind<Level, D>(), from);
  return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), levels));
}

// Two vectors at a time, which share each weight and hide each other's latency.
template <class D, class T>
HWY_INLINE void mix_two_vectors(D d, const T* rows, std::int64_t pitch,
                                std::span<const float> weights, float* out) {
  auto left = hn::Zero(d);
  auto right = hn::Zero(d);
  for (std::int64_t k = 0; k < std::ssize(weights); ++k) {
    const auto weight = hn::Set(d, weights[k]);
    left = hn::Add(left, hn::Mul(load_floats(d, rows + k * pitch), weight));
    right = hn::Add(right, hn::Mul(load_floats(d, rows + k * pitch + hn::Lanes(d)), weight));
  }
  hn::StoreU(left, d, out);
  hn::StoreU(right, d, out + hn::Lanes(d));
}

template <class T>
HWY_INLINE void mix_rows_of(const T* rows, std::int64_t pitch, std::span<const float> weights,
                            std::int64_t length, float* out) {
  const hn::ScalableTag<float> d;
  const auto step = static_cast<std::int64_t>(2 * hn::Lanes(d));
  std::int64_t x = 0;
  for (; x + step <= length; x += step) mix_two_vectors(d, rows + x, pitch, weights, out + x);
  for (; x < length; ++x) {
    float sum = 0;
    for (std::int64_t k = 0; k < std::ssize(weights); ++k) {
      sum += static_cast<float>(rows[k * pitch + x]) * weights[k];
    }
    out[x] = sum;
  }
}

void mix_byte_rows_here(const std::uint8_t* rows, std::int64_t pitch,
                        std::span<const float> weights, std::int64_t length, float* out) {
  mix_rows_of(rows, pitch, weights, length, out);
}

void mix_uint16_rows_here(const std::uint16_t* rows, std::int64_t pitch,
                          std::span<const float> weights, std::int64_t length, float* out) {
  mix_rows_of(rows, pitch, weights, length, out);
}

void mix_float_rows_here(const float* rows, std::int64_t pitch, std::span<const float> weights,
                         std::int64_t length, float* out) {
  mix_rows_of(rows, pitch, weights, length, out);
}

// A pixel's channels fill one vector, or several in as many passes. Spare lanes land on the next
// pixel's first channels, so those are written later.
void filter_row_here(const float* row, std::int64_t channels, Filter filter, std::int64_t width,
                     float* out) {
  const hn::CappedTag<float, kernel_slack> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  for (std::int64_t channel = (channels - 1) / lanes * lanes; channel >= 0; channel -= lanes) {
    for (std::int64_t x = 0; x < width; ++x) {
      const auto [first, count] = filter.spans[x];
      const float* weights = filter.weights + x * filter.stride;
      const float* input = row + first * channels + channel;
      auto sum = hn::Mul(hn::LoadU(d, input), hn::Set(d, weights[0]));
      for (std::int64_t k = 1; k < count; ++k) {
        sum = hn::Add(sum, hn::Mul(hn::LoadU(d, input + k * channels), hn::Set(d, weights[k])));
      }
      hn::StoreU(sum, d, out + x * channels + channel);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR

void filter_grey_row_here(const float* row, Filter filter, std::int64_t width, float* out) {
  for (std::int64_t x = 0; x < width; ++x) {
    std::array<float, 4> sums{};
    for (std::int64_t k = 0; k < filter.stride; ++k) {
      sums[k % 4] += row[filter.spans[x].first + k] * filter.weights[x * filter.stride + k];
    }
    out[x] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
}

#else

using Four = hn::FixedTag<float, 4>;

HWY_INLINE hn::Vec<Four> partial_sums(const float* row, const Filter& filter, std::int64_t x) {
  const Four d;
  const float* input = row + filter.spans[x].first;
  const float* weights = filter.weights + x * filter.stride;
  auto sums = hn::Mul(hn::LoadU(d, input), hn::LoadU(d, weights));
  for (std::int64_t k = 4; k < filter.stride; k += 4) {
    sums = hn::Add(sums, hn::Mul(hn::LoadU(d, input + k), hn::LoadU(d, weights + k)));
  }
  return sums;
}

HWY_INLINE hn::Vec<Four> add_neighbours(hn::Vec<Four> low, hn::Vec<Four> high) {
  return hn::Add(hn::ConcatEven(Four(), high, low), hn::ConcatOdd(Four(), high, low));
}

// An output's inputs fill the lanes, and four outputs share the work of adding across them.
void filter_grey_row_here(const float* row, Filter filter, std::int64_t width, float* out) {
  for (std::int64_t x = 0; x < width; x += 4) {
    const auto low = add_neighbours(partial_sums(row, filter, x), partial_sums(row, filter, x + 1));
    const auto high =
        add_neighbours(partial_sums(row, filter, x + 2), partial_sums(row, filter, x + 3));
    hn::StoreU(add_neighbours(low, high), Four(), out + x);
  }
}

#endif

// Returns where a vector no longer fits.
template <class D, class Level>
HWY_INLINE std::int64_t round_from(D d, std::int64_t i, const float* values, std::int64_t count,
                                   Level* out) {
  const hn::Rebind<Level, D> levels;
  for (const auto lanes = static_cast<std::int64_t>(hn::Lanes(d)); i + lanes <= count; i += lanes) {
    const auto raised = hn::Add(hn::LoadU(d, values + i), hn::Set(d, 0.5F));
    hn::StoreU(hn::DemoteTo(levels, hn::ConvertTo(hn::RebindToSigned<D>(), raised)), levels,
               out + i);
  }
  return i;
}

void round_to_bytes_here(const float* values, std::int64_t count, std::uint8_t* out) {
  const std::int64_t done = round_from(hn::ScalableTag<float>(), 0, values, count, out);
  round_from(hn::CappedTag<float, 1>(), done, values, count, out);
}

void round_to_uint16_here(const float* values, std::int64_t count, std::uint16_t* out) {
  const std::int64_t done = round_from(hn::ScalableTag<float>(), 0, values, count, out);
  round_from(hn::CappedTag<float, 1>(), done, values, count, out);
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(convert_channels_here);
HWY_EXPORT(mirror_rgb_here);
HWY_EXPORT(split_rgb_here);
HWY_EXPORT(unfilter_row_here);
HWY_EXPORT(mix_byte_rows_here);
HWY_EXPORT(mix_uint16_rows_here);
HWY_EXPORT(mix_float_rows_here);
HWY_EXPORT(filter_row_here);
HWY_EXPORT(filter_grey_row_here);
HWY_EXPORT(round_to_bytes_here);
HWY_EXPORT(round_to_uint16_here);

void convert_channels(const std::uint8_t* from, int from_channels, std::int64_t pixels,
                      std::uint8_t* to, int to_channels) {
  HWY_DYNAMIC_DISPATCH(convert_channels_here)(from, from_channels, pixels, to, to_channels);
}

void mirror_rgb(const std::uint8_t* row, std::int64_t width, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(mirror_rgb_here)(row, width, out);
}

void split_rgb(const std::uint8_t* pixels, std::int64_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(split_rgb_here)(pixels, count, out);
}

void unfilter_row(PngFilter filter, const std::uint8_t* row, const std::uint8_t* above,
                  std::int64_t length, int pixel_bytes, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(unfilter_row_here)(filter, row, above, length, pixel_bytes, out);
}

void mix_rows(const std::uint8_t* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out) {
  HWY_DYNAMIC_DISPATCH(mix_byte_rows_here)(rows, pitch, weights, length, out);
}

void mix_rows(const std::uint16_t* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out) {
  HWY_DYNAMIC_DISPATCH(mix_uint16_rows_here)(rows, pitch, weights, length, out);
}

void mix_rows(const float* rows, std::int64_t pitch, std::span<const float> weights,
              std::int64_t length, float* out) {
  HWY_DYNAMIC_DISPATCH(mix_float_rows_here)(rows, pitch, weights, length, out);
}

void filter_row(const float* row, std::int64_t channels, const Filter& filter, std::int64_t width,
                float* out) {
  HWY_DYNAMIC_DISPATCH(filter_row_here)(row, channels, filter, width, out);
}

void filter_grey_row(const float* row, const Filter& filter, std::int64_t width, float* out) {
  HWY_DYNAMIC_DISPATCH(filter_grey_row_here)(row, filter, width, out);
}

void round_to_uint16(const float* values, std::int64_t count, std::uint16_t* out) {
  HWY_DYNAMIC_DISPATCH(round_to_uint16_here)(values, count, out);
}

void round_to_bytes(const float* values, std::int64_t count, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(round_to_bytes_here)(values, count, out);
}

}  // namespace headrace::image
#endif

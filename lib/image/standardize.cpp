#include "lib/image/standardize.hpp"

#include <algorithm>
#include <concepts>
#include <cstdint>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lib/image/standardize.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace headrace::image::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class D, class T>
HWY_INLINE auto load_as_floats(D d, const T* from) {
  if constexpr (std::same_as<T, float>) {
    return hn::LoadU(d, from);
  } else {
    const auto levels = hn::LoadU(hn::Rebind<T, D>(), from);
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), levels));
  }
}

// Highway's own conversions to 16 bits cut on some instruction sets, and round on others.

/// Drops the lowest bits, with ties to even.
template <int Bits, class D, class V = hn::Vec<D>>
HWY_INLINE V round_off(D d, V number) {
  const V is_odd = hn::And(hn::ShiftRight<Bits>(number), hn::Set(d, 1));
  return hn::ShiftRight<Bits>(hn::Add(hn::Add(number, is_odd), hn::Set(d, (1 << (Bits - 1)) - 1)));
}

/// `size` has the bits of a float32 that is not negative, as an integer.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V as_float16(D d, V size) {
  const hn::Rebind<float, D> floats;
  const V least_infinite = hn::Set(d, (127 + 16) << 23);
  const V normal =
      round_off<13>(d, hn::Sub(hn::Min(size, least_infinite), hn::Set(d, (127 - 15) << 23)));
  // The last bit of 0.5 is worth the least float16, so adding that does the rounding.
  const auto half = hn::Set(floats, 0.5F);
  const V subnormal =
      hn::Sub(hn::BitCast(d, hn::Add(hn::BitCast(floats, size), half)), hn::BitCast(d, half));
  return hn::IfThenElse(hn::Lt(size, hn::Set(d, (127 - 14) << 23)), subnormal, normal);
}

template <DType Type, class D>
HWY_INLINE void store_as(D d, hn::Vec<D> values, std::byte* to, std::size_t index) {
  if constexpr (Type == DType::float32) {
    hn::StoreU(values, d, reinterpret_cast<float*>(to) + index);
  } else {
    const hn::RebindToSigned<D> integers;
    const hn::Rebind<std::uint16_t, D> halves;
    const auto infinity = hn::Set(integers, 0xff << 23);
    const auto size = hn::BitCast(integers, hn::Abs(values));
    const auto sign =
        hn::And(hn::ShiftRight<16>(hn::BitCast(integers, values)), hn::Set(integers, 0x8000));
    constexpr bool is_ieee = Type == DType::float16;
    const auto number =
        is_ieee ? as_float16(integers, size) : round_off<16>(integers, hn::Min(size, infinity));
    const auto not_a_number = hn::Set(integers, is_ieee ? 0x7e00 : 0x7fc0);
    const auto bits = hn::Or(sign, hn::IfThenElse(hn::Gt(size, infinity), not_a_number, number));
    hn::StoreU(hn::DemoteTo(halves, bits), halves, reinterpret_cast<std::uint16_t*>(to) + index);
  }
}

// Returns where a vector no longer fits.
template <DType Type, class D, class T>
HWY_INLINE std::size_t standardize_from(D d, std::size_t i, const T* from, std::size_t count,
                                        const float* mean, const float* stddev, std::byte* to) {
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto centred = hn::Sub(load_as_floats(d, from + i), hn::LoadU(d, mean + i));
    store_as<Type>(d, hn::Div(centred, hn::LoadU(d, stddev + i)), to, i);
  }
  return i;
}

template <DType Type, class T>
void standardize_runs(const T* from, std::size_t count, std::span<const float> mean,
                      const float* stddev, std::byte* to) {
  constexpr std::size_t width = Type == DType::float32 ? 4 : 2;
  for (std::size_t start = 0; start < count; start += mean.size()) {
    const std::size_t run = std::min(mean.size(), count - start);
    const std::size_t done = standardize_from<Type>(hn::ScalableTag<float>(), 0, from + start, run,
                                                    mean.data(), stddev, to + start * width);
    standardize_from<Type>(hn::CappedTag<float, 1>(), done, from + start, run, mean.data(), stddev,
                           to + start * width);
  }
}

template <class T>
void standardize_values_of(const std::byte* bytes, std::size_t count, std::span<const float> mean,
                           const float* stddev, Values<std::byte> to) {
  auto* runs = standardize_runs<DType::float32, T>;
  if (to.dtype == DType::float16) runs = standardize_runs<DType::float16, T>;
  if (to.dtype == DType::bfloat16) runs = standardize_runs<DType::bfloat16, T>;
  runs(reinterpret_cast<const T*>(bytes), count, mean, stddev, to.bytes);
}

void standardize_here(Values<const std::byte> from, std::size_t count, std::span<const float> mean,
                      const float* stddev, Values<std::byte> to) {
  auto* values = standardize_values_of<float>;
  if (from.dtype == DType::uint8) values = standardize_values_of<std::uint8_t>;
  if (from.dtype == DType::uint16) values = standardize_values_of<std::uint16_t>;
  values(from.bytes, count, mean, stddev, to);
}

}  // namespace
}  // namespace headrace::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace::image {

HWY_EXPORT(standardize_here);

void standardize(Values<const std::byte> from, std::size_t count, std::span<const float> mean,
                 std::span<const float> stddev, Values<std::byte> to) {
  HWY_DYNAMIC_DISPATCH(standardize_here)(from, count, mean, stddev.data(), to);
}

}  // namespace headrace::image
#endif

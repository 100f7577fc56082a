#include "lib/image/mix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <span>

#include "lib/core/values.hpp"
#include "lib/image/colour_kernels.hpp"

namespace headrace::image {
namespace {

template <class T>
concept Blendable = Floating<T> || std::same_as<T, std::uint8_t> || std::same_as<T, std::uint16_t>;

/// Calls `mix(row, previous)` for each row, with the row before as it was at the start.
template <class T, class Mix>
void mix_with_previous(Tensor& batch, Mix mix) {
  const std::span<T> values = batch.values<T>();
  if (values.empty()) return;
  const std::size_t length = values.size() / batch.shape()[0];
  thread_local Tensor memory;
  const std::span<T> last = memory.reset<T>({length});
  std::ranges::copy(values.last(length), last.begin());
  for (std::size_t start = values.size() - length; start > 0; start -= length) {
    mix(values.subspan(start, length), &values[start - length]);
  }
  mix(values.first(length), last.data());
}

template <Blendable T>
void blend_row(std::span<T> own, const T* other, float kept) {
  if constexpr (Half<T>) {
    blend_halves({&own.data()->bits, own.size()}, &other->bits, kept, std::same_as<T, BFloat16>);
  } else {
    constexpr float rounding = std::integral<T> ? 0.5F : 0;
    const float taken = 1 - kept;
    for (std::size_t i = 0; i < own.size(); ++i) {
      own[i] = static_cast<T>(own[i] * kept + other[i] * taken + rounding);
    }
  }
}

}  // namespace

void require_blendable(DType dtype) {
  if (with_type(dtype, []<class T>(std::type_identity<T>) { return Blendable<T>; })) return;
  throw Error(fmt::format("it takes uint8, uint16 or floating-point numbers, not {}.", dtype));
}

void blend_with_previous(Tensor& batch, float kept) {
  with_type(batch.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (Blendable<T>) {
      mix_with_previous<T>(
          batch, [kept](std::span<T> own, const T* other) { blend_row(own, other, kept); });
    }
  });
}

void paste_from_previous(Tensor& batch, const Layout& layout, const Box& box) {
  const std::int64_t step = layout.adjacent_values();
  const std::int64_t pitch = layout.size.width * step;
  with_type(batch.dtype(), [&]<class T>(std::type_identity<T>) {
    mix_with_previous<T>(batch, [&](std::span<T> own, const T* other) {
      for (std::int64_t plane = 0; plane < std::ssize(own); plane += layout.size.height * pitch) {
        for (std::int64_t y = box.top; y < box.top + box.size.height; ++y) {
          const std::int64_t start = plane + y * pitch + box.left * step;
          std::copy_n(other + start, box.size.width * step, own.data() + start);
        }
      }
    });
  });
}

}  // namespace headrace::image

#include "lib/image/resize.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <headrace/error.hpp>
#include <type_traits>
#include <vector>

#include "lib/image/pixel_bytes.hpp"
#include "lib/image/rearrange.hpp"

namespace headrace::image {
namespace {

struct Stretches {
  Stretches(const Scaling& how, const Sampling& sampling, int reduction)
      : down({how.source.top, how.source.size.height}, how.scaled.height,
             {how.window.top, how.window.size.height}, reduction, sampling),
        across({how.source.left, how.source.size.width}, how.scaled.width,
               {how.window.left, how.window.size.width}, reduction, sampling) {}

  Box used() const {
    const FilterSpan rows = down.used();
    const FilterSpan columns = across.used();
    return {rows.first, columns.first, {rows.count, columns.count}};
  }

  Stretch down;
  Stretch across;
};

/// Scales frame after frame alike. Each thread keeps one, for its memory.
class Scaler {
 public:
  void scale(const Tensor& pixels, const Box& held, const Stretches& stretches,
             Interpolation method, Tensor& out) {
    const Box used = stretches.used();
    from_ = used.size;
    to_ = {stretches.down.outputs(), stretches.across.outputs()};
    channels_ = channels_of_image(pixels.shape());
    pitch_ = held.size.width * channels_;
    pixel_bytes_ = pixel_bytes_of(pixels);
    const auto scale_frame = prepare(stretches, method, pixels.dtype());
    const std::int64_t corner =
        ((used.top - held.top) * held.size.width + used.left - held.left) * pixel_bytes_;
    out.reset(pixels.dtype(), with_image_size(pixels.shape(), to_));
    for_each_frame(pixels, out, [&](const std::byte* from, std::byte* to) {
      (this->*scale_frame)(from + corner, to);
    });
  }

 private:
  using ScaleFrame = void (Scaler::*)(const std::byte* corner, std::byte* to);

  ScaleFrame prepare(const Stretches& stretches, Interpolation method, DType dtype) {
    if (method == Interpolation::nearest) {
      stretches.down.find_nearest(nearest_rows_);
      stretches.across.find_nearest(nearest_columns_);
      return &Scaler::pick_nearest;
    }
    down_.build(stretches.down);
    across_.build(stretches.across);
    if (dtype == DType::uint8 && method == Interpolation::bilinear &&
        (channels_ == 3 || channels_ == 4) &&
        std::max(stretches.down.taps(), stretches.across.taps()) <= most_fixed_taps) {
      fixed_down_ = down_.in_fixed_point();
      fixed_across_ = across_.in_fixed_point();
      return &Scaler::scale_in_fixed_point;
    }
    mixed_.assign((from_.width + across_.view().stride) * channels_ + kernel_slack, 0);
    scaled_.resize(to_.width * channels_ + kernel_slack);
    if (dtype == DType::float32) return &Scaler::scale_down_then_across<float>;
    across_.equalise_spans();
    if (dtype == DType::uint16) return &Scaler::scale_down_then_across<std::uint16_t>;
    return method == Interpolation::bicubic ? &Scaler::scale_across_then_down
                                            : &Scaler::scale_down_then_across<std::uint8_t>;
  }

  void pick_nearest(const std::byte* corner, std::byte* to) {
    const std::int64_t row_bytes = pitch_ / channels_ * pixel_bytes_;
    with_pixel_bytes(pixel_bytes_, [&](auto bytes) {
      for (const std::int64_t y : nearest_rows_) {
        for (const std::int64_t x : nearest_columns_) {
          std::memcpy(to, corner + y * row_bytes + x * bytes, bytes);
          to += bytes;
        }
      }
    });
  }

  /// From mixed_ into scaled_.
  void filter_across(bool is_finite) {
    if (is_finite && channels_ == 1) {
      filter_grey_row(mixed_.data(), across_.view(), to_.width, scaled_.data());
    } else {
      filter_row(mixed_.data(), channels_, across_.view(), to_.width, scaled_.data());
    }
  }

  template <class T>
  void mix_down(const T* rows, std::int64_t pitch, std::int64_t y, std::int64_t width, float* out) {
    const Filter down = down_.view();
    const auto [first, count] = down.spans[y];
    mix_rows(rows + first * pitch, pitch, {down.weights + y * down.stride, std::size_t(count)},
             width * channels_, out);
  }

  // Each output row is a mix of input rows, which vectorises fully, scaled along its length. In
  // that order the slower second step runs on the fewer rows when shrinking, and no image-sized
  // buffer lies between the two.
  template <class T>
  void scale_down_then_across(const std::byte* corner, std::byte* to) {
    const std::int64_t length = to_.width * channels_;
    T* out = reinterpret_cast<T*>(to);
    for (std::int64_t y = 0; y < to_.height; ++y, out += length) {
      mix_down(reinterpret_cast<const T*>(corner), pitch_, y, from_.width, mixed_.data());
      filter_across(std::integral<T>);
      if constexpr (std::same_as<T, std::uint8_t>) {
        round_to_bytes(scaled_.data(), length, out);
      } else if constexpr (std::same_as<T, std::uint16_t>) {
        round_to_uint16(scaled_.data(), length, out);
      } else {
        std::copy_n(scaled_.data(), length, out);
      }
    }
  }

  // A cubic overshoots at sharp edges. Pillow clips that after each step, so its order shows.
  void scale_across_then_down(const std::byte* corner, std::byte* to) {
    const std::int64_t length = to_.width * channels_;
    std::uint8_t* const rows = narrowed_.reset<std::uint8_t>({from_.height, length}).data();
    for (std::int64_t y = 0; y < from_.height; ++y) {
      constexpr float all = 1;
      mix_rows(reinterpret_cast<const std::uint8_t*>(corner) + y * pitch_, pitch_, {&all, 1},
               from_.width * channels_, mixed_.data());
      filter_across(true);
      round_to_bytes(scaled_.data(), length, rows + y * length);
    }
    for (std::int64_t y = 0; y < to_.height; ++y) {
      mix_down(rows, length, y, to_.width, scaled_.data());
      round_to_bytes(scaled_.data(), length, reinterpret_cast<std::uint8_t*>(to) + y * length);
    }
  }

  void scale_in_fixed_point(const std::byte* corner, std::byte* to) {
    const std::int64_t length = to_.width * channels_;
    fixed_mixed_.resize((from_.width + fixed_across_.taps) * channels_ + kernel_slack);
    fixed_scaled_.resize(length + kernel_slack);
    for (std::int64_t y = 0; y < to_.height; ++y) {
      mix_fixed_rows(reinterpret_cast<const std::uint8_t*>(corner), pitch_, fixed_down_, y,
                     from_.width * channels_, fixed_mixed_.data());
      filter_fixed_row(fixed_mixed_.data(), channels_, fixed_across_, to_.width,
                       fixed_scaled_.data());
      round_fixed_to_bytes(fixed_scaled_.data(), length,
                           reinterpret_cast<std::uint8_t*>(to) + y * length);
    }
  }

  Size from_;  // The inputs that are used.
  Size to_;
  std::int64_t channels_ = 0;
  std::int64_t pitch_ = 0;  // In values.
  std::int64_t pixel_bytes_ = 0;

  FilterWeights down_;
  FilterWeights across_;
  FixedFilter fixed_down_;
  FixedFilter fixed_across_;
  std::vector<std::int64_t> nearest_rows_;
  std::vector<std::int64_t> nearest_columns_;

  std::vector<float> mixed_;
  std::vector<float> scaled_;
  std::vector<std::int16_t> fixed_mixed_;
  std::vector<std::int16_t> fixed_scaled_;
  Tensor narrowed_;
};

/// The window's place in the image, if nothing is scaled.
Box unscaled_window(const Scaling& how) {
  return {how.source.top + how.window.top, how.source.left + how.window.left, how.window.size};
}

}  // namespace

Excerpt excerpt_for(const Scaling& scaling, const Sampling& sampling, int reduction) {
  if (scaling.scaled == scaling.source.size) return {unscaled_window(scaling)};
  return {Stretches(scaling, sampling, reduction).used(), reduction};
}

void resize(const Tensor& pixels, const Excerpt& excerpt, const Scaling& scaling,
            const Sampling& sampling, Tensor& out) {
  if (scaling.scaled == scaling.source.size) {
    const auto [top, left, size] = unscaled_window(scaling);
    crop(pixels, {top - excerpt.box.top, left - excerpt.box.left, size}, out);
    return;
  }
  thread_local Scaler scaler;
  scaler.scale(pixels, excerpt.box, Stretches(scaling, sampling, excerpt.reduction),
               sampling.method, out);
}

void resize(const Tensor& image, const Box& box, const Size& size, bool antialias, Tensor& out) {
  if (image.size() == 0) throw Error("an image with no pixels cannot be scaled.");
  check_pixel_count(size);
  resize(image, {.box = {.size = size_of_image(image.shape())}}, {box, size, {.size = size}},
         {.antialias = antialias}, out);
}

std::int64_t scale_side(std::int64_t side, std::int64_t from, std::int64_t to) {
  const double exact = static_cast<double>(side) * static_cast<double>(to) /
                       static_cast<double>(std::max<std::int64_t>(from, 1));
  return std::llround(std::clamp(exact, 1.0, 0x1p62));
}

}  // namespace headrace::image

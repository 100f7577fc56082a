#include "lib/image/blur.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "lib/image/image.hpp"
#include "lib/image/kernels.hpp"

namespace headrace::image {
namespace {

// Working in double hides the last-bit differences between maths libraries.
void make_gaussian_weights(std::int64_t radius, double sigma, std::vector<float>& weights) {
  const auto height_at = [sigma](std::int64_t offset) {
    const double sigmas = static_cast<double>(offset) / sigma;
    return std::exp(-0.5 * sigmas * sigmas);
  };
  double sum = 0;
  for (std::int64_t offset = -radius; offset <= radius; ++offset) sum += height_at(offset);
  weights.clear();
  for (std::int64_t offset = -radius; offset <= radius; ++offset) {
    weights.push_back(static_cast<float>(height_at(offset) / sum));
  }
}

std::int64_t mirrored_place(std::int64_t place, std::int64_t length) {
  const std::int64_t period = std::max<std::int64_t>(2 * (length - 1), 1);
  const std::int64_t phase = std::abs(place) % period;
  return std::min(phase, period - phase);
}

/// Copies `length` items of `item_size` values to `to`, with `margin` mirrored ones at each end.
template <class T>
void copy_with_mirrored_ends(const T* from, std::int64_t length, std::int64_t item_size,
                             std::int64_t margin, T* to) {
  std::copy_n(from, length * item_size, to + margin * item_size);
  for (std::int64_t i = 1; i <= margin; ++i) {
    for (const std::int64_t place : {-i, length - 1 + i}) {
      std::copy_n(from + mirrored_place(place, length) * item_size, item_size,
                  to + (margin + place) * item_size);
    }
  }
}

void round_blurred(const float* row, std::int64_t count, std::uint8_t* out) {
  round_to_bytes(row, count, out);
}

void round_blurred(const float* row, std::int64_t count, std::uint16_t* out) {
  round_to_uint16(row, count, out);
}

template <class T>
void blur_frame(T* frame, const Size& size, std::int64_t channels, std::span<const float> weights) {
  const std::int64_t radius = std::ssize(weights) / 2;
  const std::int64_t pitch = size.width * channels;
  thread_local Tensor row_memory;
  thread_local Tensor frame_memory;
  float* row = row_memory.reset<float>({2 * (pitch + radius * channels)}).data();
  float* wider = row + pitch;
  T* taller = frame_memory.reset<T>({size.height + 2 * radius, pitch}).data();
  copy_with_mirrored_ends(frame, size.height, pitch, radius, taller);
  for (std::int64_t y = 0; y < size.height; ++y) {
    mix_rows(taller + y * pitch, pitch, weights, pitch, row);
    copy_with_mirrored_ends(row, size.width, channels, radius, wider);
    // Along a row, the "rows" to be mixed start one pixel apart.
    if constexpr (std::same_as<T, float>) {
      mix_rows(wider, channels, weights, pitch, frame + y * pitch);
    } else {
      mix_rows(wider, channels, weights, pitch, row);
      round_blurred(row, pitch, frame + y * pitch);
    }
  }
}

template <class T>
void blur_frames(Tensor& image, std::span<const float> weights) {
  const Size size = size_of_image(image.shape());
  const std::int64_t channels = channels_of_image(image.shape());
  const std::size_t length = size.height * size.width * channels;
  for (std::span<T> rest = image.values<T>(); !rest.empty(); rest = rest.subspan(length)) {
    blur_frame(rest.data(), size, channels, weights);
  }
}

}  // namespace

void gaussian_blur(Tensor& image, std::int64_t radius, double sigma) {
  // Further out, the weights are less than a millionth in all.
  const std::int64_t reach = std::min(radius, static_cast<std::int64_t>(std::ceil(5 * sigma)));
  thread_local std::vector<float> weights;
  make_gaussian_weights(reach, sigma, weights);
  if (image.dtype() == DType::uint8) {
    blur_frames<std::uint8_t>(image, weights);
  } else if (image.dtype() == DType::uint16) {
    blur_frames<std::uint16_t>(image, weights);
  } else {
    blur_frames<float>(image, weights);
  }
}

}  // namespace headrace::image

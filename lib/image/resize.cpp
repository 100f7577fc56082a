#include "lib/image/resize.hpp"

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <type_traits>
#include <vector>

#include "lib/image/fixed_point.hpp"
#include "lib/image/kernels.hpp"
#include "lib/image/rearrange.hpp"

namespace headrace::image {
namespace {

constexpr std::int64_t round_up_to_4(std::int64_t number) { return (number + 3) / 4 * 4; }

// The triangle filter along one axis. When shrinking with antialiasing, it widens by the same
// factor, so that every input counts. At the edges, the weights that remain are scaled to sum to 1.
class TriangleFilter {
 public:
  void build(std::int64_t inputs, std::int64_t outputs, bool antialias) {
    const double step = static_cast<double>(inputs) / static_cast<double>(outputs);
    const double radius = antialias ? std::max(step, 1.0) : 1.0;
    most_ = std::min(inputs, static_cast<std::int64_t>(std::ceil(2 * radius)));
    stride_ = round_up_to_4(most_);
    spans_.assign(round_up_to_4(outputs), {});
    weights_.assign(spans_.size() * stride_, 0);
    for (std::int64_t i = 0; i < outputs; ++i) {
      const double centre = (static_cast<double>(i) + 0.5) * step - 0.5;
      const auto first = std::max<std::int64_t>(floor_of(centre - radius) + 1, 0);
      const auto end = std::min(-floor_of(-centre - radius), inputs);
      spans_[i] = {first, std::min(end - first, most_)};
      weigh(spans_[i], centre, radius, &weights_[i * stride_]);
    }
  }

  // Loops of one length are predicted better. This adds zero weights, so the inputs must be finite.
  void equalise_spans() {
    for (FilterSpan& span : spans_) span.count = most_;
  }

  Filter view() const { return {spans_.data(), weights_.data(), stride_}; }
  std::int64_t taps() const { return most_; }

  FixedFilter in_fixed_point() {
    fixed_weights_.resize(spans_.size() * most_ * 4);
    auto fixed = fixed_weights_.begin();
    for (std::size_t first = 0; first < weights_.size(); first += stride_) {
      for (const float weight : std::span(&weights_[first], most_)) {
        const float scaled = std::min(weight * 32768 + 0.5F, 32767.0F);
        fixed = std::fill_n(fixed, 4, static_cast<std::int16_t>(scaled));
      }
    }
    return {spans_.data(), fixed_weights_.data(), most_};
  }

 private:
  // std::floor is a library call in code for the baseline x86-64.
  static std::int64_t floor_of(double value) {
    const auto cut = static_cast<std::int64_t>(value);
    return static_cast<double>(cut) > value ? cut - 1 : cut;
  }

  static void weigh(const FilterSpan& span, double centre, double radius, float* weights) {
    double sum = 0;
    for (std::int64_t k = 0; k < span.count; ++k) {
      const double weight = radius - std::abs(static_cast<double>(span.first + k) - centre);
      weights[k] = static_cast<float>(weight);
      sum += weight;
    }
    const auto scale = static_cast<float>(1 / sum);
    for (std::int64_t k = 0; k < span.count; ++k) weights[k] *= scale;
  }

  std::int64_t most_ = 0;
  std::int64_t stride_ = 0;
  std::vector<FilterSpan> spans_;
  std::vector<float> weights_;
  std::vector<std::int16_t> fixed_weights_;
};

// Kept by each thread between images. It grows with their sides, not their areas.
struct ResizeMemory {
  TriangleFilter down;
  TriangleFilter across;
  std::vector<float> mixed;
  std::vector<float> scaled;
  std::vector<std::int16_t> fixed_mixed;
  std::vector<std::int16_t> fixed_scaled;
};

// Each output row is a mix of input rows, which vectorises fully, scaled along its length. In that
// order the slower second step runs on the fewer rows when shrinking, and no image-sized buffer
// lies between the two.
template <class T>
void resize_rows(const Tensor& image, const Box& box, const Size& size, ResizeMemory& memory,
                 T* out) {
  constexpr bool bytes = std::is_same_v<T, std::uint8_t>;
  const std::int64_t channels = image.shape()[2];
  const std::int64_t pitch = image.shape()[1] * channels;
  const std::int64_t out_pitch = size.width * channels;
  const T* corner = &image.values<T>()[box.top * pitch + box.left * channels];

  if (bytes) memory.across.equalise_spans();
  const Filter down = memory.down.view();
  const Filter across = memory.across.view();
  memory.mixed.assign((box.size.width + across.stride) * channels + kernel_slack, 0);
  memory.scaled.resize(out_pitch + kernel_slack);

  for (std::int64_t y = 0; y < size.height; ++y, out += out_pitch) {
    const auto [first, count] = down.spans[y];
    mix_rows(corner + first * pitch, pitch, {down.weights + y * down.stride, std::size_t(count)},
             box.size.width * channels, memory.mixed.data());
    if (bytes && channels == 1) {
      filter_grey_row(memory.mixed.data(), across, size.width, memory.scaled.data());
    } else {
      filter_row(memory.mixed.data(), channels, across, size.width, memory.scaled.data());
    }
    if constexpr (bytes) {
      round_to_bytes(memory.scaled.data(), out_pitch, out);
    } else {
      std::copy_n(memory.scaled.data(), out_pitch, out);
    }
  }
}

void resize_colour_rows(const Tensor& image, const Box& box, const Size& size, ResizeMemory& memory,
                        std::uint8_t* out) {
  const std::int64_t channels = image.shape()[2];
  const std::int64_t pitch = image.shape()[1] * channels;
  const std::int64_t out_pitch = size.width * channels;
  const std::uint8_t* corner = &image.values<std::uint8_t>()[box.top * pitch + box.left * channels];

  const FixedFilter down = memory.down.in_fixed_point();
  const FixedFilter across = memory.across.in_fixed_point();
  memory.fixed_mixed.resize((box.size.width + across.taps) * channels + kernel_slack);
  memory.fixed_scaled.resize(out_pitch + kernel_slack);
  std::int16_t* const mixed = memory.fixed_mixed.data();
  std::int16_t* const scaled = memory.fixed_scaled.data();
  for (std::int64_t y = 0; y < size.height; ++y, out += out_pitch) {
    mix_fixed_rows(corner, pitch, down, y, box.size.width * channels, mixed);
    filter_fixed_row(mixed, channels, across, size.width, scaled);
    round_fixed_to_bytes(scaled, out_pitch, out);
  }
}

}  // namespace

void resize(const Tensor& image, const Box& box, const Size& size, bool antialias, Tensor& out) {
  if (image.size() == 0) throw Error("an image with no pixels cannot be scaled.");
  check_pixel_count(size);
  if (size == box.size) {
    crop(image, box, out);
    return;
  }
  static thread_local ResizeMemory memory;
  memory.down.build(box.size.height, size.height, antialias);
  memory.across.build(box.size.width, size.width, antialias);
  const Shape shape{size.height, size.width, image.shape()[2]};
  const bool is_colour = image.dtype() == DType::uint8 && (shape[2] == 3 || shape[2] == 4);
  if (is_colour && std::max(memory.down.taps(), memory.across.taps()) <= most_fixed_taps) {
    resize_colour_rows(image, box, size, memory, out.reset<std::uint8_t>(shape).data());
  } else if (image.dtype() == DType::uint8) {
    resize_rows(image, box, size, memory, out.reset<std::uint8_t>(shape).data());
  } else {
    resize_rows(image, box, size, memory, out.reset<float>(shape).data());
  }
}

std::int64_t scale_side(std::int64_t side, std::int64_t from, std::int64_t to) {
  const double exact = static_cast<double>(side) * static_cast<double>(to) /
                       static_cast<double>(std::max<std::int64_t>(from, 1));
  return std::llround(std::clamp(exact, 1.0, 0x1p62));
}

}  // namespace headrace::image

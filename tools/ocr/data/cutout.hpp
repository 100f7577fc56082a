#pragma once

#include <algorithm>
#include <cstdint>
#include <headrace/tensor.hpp>
#include <span>
#include <utility>

namespace headrace::ocr {

/// The part of a grey image that is still of interest.
class Cutout {
 public:
  /// Takes uint8[height, width, 1].
  explicit Cutout(Tensor pixels) : pixels_(std::move(pixels)) {}

  int height() const { return static_cast<int>(pixels_.shape()[0]); }
  int width() const { return static_cast<int>(pixels_.shape()[1]); }

  /// How many columns of the original lie to its left.
  int left() const { return left_; }

  std::span<const std::uint8_t> all() const { return pixels_.values<std::uint8_t>(); }
  std::span<const std::uint8_t> row(std::size_t y) const {
    return all().subspan(y * width(), width());
  }
  std::span<std::uint8_t> row(std::size_t y) {
    return pixels_.values<std::uint8_t>().subspan(y * width(), width());
  }

  /// Keeps the columns from `left` and the rows from `top`, up to before the other two.
  void crop(int left, int top, int right, int bottom) {
    Cutout part(Tensor(DType::uint8, {bottom - top, right - left, 1}));
    for (int y = top; y < bottom; ++y) {
      std::ranges::copy(row(y).subspan(left, right - left), part.row(y - top).begin());
    }
    pixels_ = std::move(part.pixels_);
    left_ += left;
  }

  Tensor pixels() && { return std::move(pixels_); }

 private:
  Tensor pixels_;
  int left_ = 0;
};

}  // namespace headrace::ocr

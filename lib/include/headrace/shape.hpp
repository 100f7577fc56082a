#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <headrace/export.hpp>
#include <iosfwd>
#include <span>

namespace headrace {

/// A tensor's dimensions, outermost first: `{}` for a scalar, `{rows, 32}` for a matrix.
class HEADRACE_API Shape {
 public:
  static constexpr std::size_t max_rank = 8;

  /// In a schema or a padded shape, a dimension that may differ from row to row.
  static constexpr std::int64_t varies = -1;

  Shape() = default;

  template <std::integral... Sizes>
    requires(sizeof...(Sizes) >= 1 && sizeof...(Sizes) <= max_rank)
  Shape(Sizes... sizes) : rank_(sizeof...(Sizes)), sizes_{static_cast<std::int64_t>(sizes)...} {}

  /// Throws Error past max_rank.
  explicit Shape(std::span<const std::int64_t> sizes);

  std::size_t rank() const { return rank_; }
  const std::int64_t* begin() const { return sizes_.data(); }
  const std::int64_t* end() const { return sizes_.data() + rank_; }

  /// Throws Error if there is no such axis.
  std::int64_t operator[](std::size_t axis) const { return sizes_[checked(axis)]; }
  std::int64_t& operator[](std::size_t axis) { return sizes_[checked(axis)]; }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (std::size_t axis = 0; axis < a.rank_; ++axis) {
      if (a.sizes_[axis] != b.sizes_[axis]) return false;
    }
    return true;
  }

 private:
  std::size_t checked(std::size_t axis) const {
    if (axis >= rank_) throw_no_axis(axis);
    return axis;
  }
  [[noreturn]] void throw_no_axis(std::size_t axis) const;

  std::size_t rank_ = 0;
  std::array<std::int64_t, max_rank> sizes_{};
};

/// Prints as `[?, 32]`.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace headrace

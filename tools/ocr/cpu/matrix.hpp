#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <type_traits>

#include "ocr/model/network.hpp"

namespace headrace::ocr::cpu {

/// A row-major matrix, or part of one, in memory that somebody else owns.
template <typename Value>
struct BasicView {
  Value* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;

  Value* operator[](std::size_t row) const { return data + row * stride; }

  BasicView row_range(std::size_t first, std::size_t count) const {
    return {(*this)[first], count, columns, stride};
  }
  BasicView column_range(std::size_t first, std::size_t count) const {
    return {data + first, rows, count, stride};
  }

  operator BasicView<const Value>() const
    requires(!std::is_const_v<Value>)
  {
    return {data, rows, columns, stride};
  }
};

using View = BasicView<float>;
using ConstView = BasicView<const float>;

/// One matrix of a vector in the Layout.
template <typename Value>
BasicView<Value> view_of(Value* flat, const Block& block) {
  const auto columns = static_cast<std::size_t>(block.columns);
  return {flat + block.offset, static_cast<std::size_t>(block.rows), columns, columns};
}

/// The values in a cache line, and in the widest vector.
inline constexpr std::size_t line_floats = 16;

constexpr std::size_t rounded_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

/// A matrix that keeps its memory from one batch to the next. Each row is whole cache lines, so
/// vector code may run on past the last column to the end of one.
class Matrix : public View {
 public:
  /// Leaves the values unspecified.
  void reshape(std::size_t new_rows, std::size_t new_columns);

 private:
  std::unique_ptr<float, void (*)(void*)> memory_{nullptr, std::free};
  std::size_t capacity_ = 0;
};

void copy(ConstView from, View to);

/// One side of a product.
struct Factor {
  ConstView matrix;
  bool transposed = false;
};

inline Factor transposed(ConstView matrix) { return {matrix, true}; }

/// result = left right, plus what it held if `keep`, by oneDNN on the calling thread alone.
void multiply(Factor left, Factor right, View result, bool keep = false);

}  // namespace headrace::ocr::cpu

#include <headrace/error.hpp>
#include <headrace/shape.hpp>
#include <ostream>

#include "lib/core/values.hpp"

namespace headrace {

Shape::Shape(std::span<const std::int64_t> sizes) : rank_(sizes.size()) {
  if (rank_ > max_rank) {
    throw Error(fmt::format("a tensor can have {} dimensions, not {}.", max_rank, rank_));
  }
  std::copy(sizes.begin(), sizes.end(), sizes_.begin());
}

void Shape::throw_no_axis(std::size_t axis) const {
  throw Error(fmt::format("the shape {} has no axis {}.", *this, axis));
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    out << (axis == 0 ? "" : ", ");
    out << (shape[axis] == Shape::varies ? "?" : std::to_string(shape[axis]));
  }
  return out << ']';
}

std::size_t size_of(const Shape& shape) {
  // Far past any memory, and small enough that a size in bytes cannot overflow.
  constexpr std::int64_t most_values = std::int64_t{1} << 40;
  std::int64_t product = 1;
  bool empty = false;
  for (const std::int64_t size : shape) {
    if (size < 0) throw Error(fmt::format("no tensor can have the shape {}.", shape));
    empty = empty || size == 0;
    if (__builtin_mul_overflow(product, std::max<std::int64_t>(size, 1), &product) ||
        product > most_values) {
      throw Error(fmt::format("the shape {} is past the limit of 2^40 values.", shape));
    }
  }
  return empty ? 0 : product;
}

Shape with_first(std::int64_t size, const Shape& shape) {
  std::array<std::int64_t, Shape::max_rank + 1> sizes{size};
  std::copy(shape.begin(), shape.end(), sizes.begin() + 1);
  return Shape(std::span(sizes).first(shape.rank() + 1));
}

Shape with_last(const Shape& shape, std::int64_t size) {
  std::array<std::int64_t, Shape::max_rank + 1> sizes{};
  *std::copy(shape.begin(), shape.end(), sizes.begin()) = size;
  return Shape(std::span(sizes).first(shape.rank() + 1));
}

Shape joined(const Shape& outer, const Shape& inner) {
  Shape both = outer;
  for (const std::int64_t size : inner) both = with_last(both, size);
  return both;
}

Shape without_first(const Shape& shape) {
  if (shape.rank() == 0) throw Error("a scalar has no rows.");
  return Shape(std::span(shape.begin() + 1, shape.end()));
}

Shape with_none_where_it_varies(Shape shape) {
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = std::max<std::int64_t>(shape[axis], 0);
  }
  return shape;
}

bool may_match(const Shape& a, const Shape& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](std::int64_t x, std::int64_t y) {
    return x == y || x == Shape::varies || y == Shape::varies;
  });
}

}  // namespace headrace

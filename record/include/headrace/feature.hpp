#pragma once

#include <concepts>
#include <cstdint>
#include <headrace/shape.hpp>
#include <headrace/tensor.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

/// How to read one feature of an Example. Make one with fixed() or varlen().
struct Feature {
  DType dtype = DType::int64;
  Shape shape{};  ///< Only the first dimension may be Shape::varies.

  /// For records without the feature: one value to repeat, or as many as the shape holds.
  std::optional<Tensor> default_value{};
};

/// Features by name, in the order that their fields will have.
using Features = std::vector<std::pair<std::string, Feature>>;

/// The three types that an Example can hold.
template <class T>
concept FeatureValue =
    std::same_as<T, std::int64_t> || std::same_as<T, float> || std::same_as<T, std::string>;

/// A feature with exactly the values that fill `shape`. A record without it is an error.
template <FeatureValue T>
Feature fixed(const Shape& shape = {}) {
  return {.dtype = dtype_of<T>, .shape = shape};
}

/// The same, but a record without it gets the default, as in `fixed<std::int64_t>({}, -1)`.
template <FeatureValue T>
Feature fixed(const Shape& shape, T default_value) {
  return {.dtype = dtype_of<T>, .shape = shape, .default_value = Tensor(std::move(default_value))};
}

/// A feature with any number of values, or of rows of `row_shape`. A record without it has none.
template <FeatureValue T>
Feature varlen(const Shape& row_shape = {}) {
  std::vector<std::int64_t> sizes{Shape::varies};
  for (const std::int64_t size : row_shape) sizes.push_back(size);
  return {.dtype = dtype_of<T>, .shape = Shape(sizes)};
}

}  // namespace headrace

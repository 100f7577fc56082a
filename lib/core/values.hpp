#pragma once

// Working on tensors of any type.

#include <fmt/ostream.h>

#include <cmath>
#include <headrace/schema.hpp>
#include <headrace/tensor.hpp>
#include <optional>
#include <string_view>
#include <type_traits>

#include "lib/base/bytes.hpp"

namespace headrace {

/// Calls `function(std::type_identity<T>)` with the C++ type of `dtype`.
template <class Function>
decltype(auto) with_type(DType dtype, Function&& function) {
  // clang-format off
  switch (dtype) {
    case DType::boolean:  return function(std::type_identity<bool>());
    case DType::int8:     return function(std::type_identity<std::int8_t>());
    case DType::uint8:    return function(std::type_identity<std::uint8_t>());
    case DType::int16:    return function(std::type_identity<std::int16_t>());
    case DType::uint16:   return function(std::type_identity<std::uint16_t>());
    case DType::int32:    return function(std::type_identity<std::int32_t>());
    case DType::uint32:   return function(std::type_identity<std::uint32_t>());
    case DType::int64:    return function(std::type_identity<std::int64_t>());
    case DType::uint64:   return function(std::type_identity<std::uint64_t>());
    case DType::float16:  return function(std::type_identity<Float16>());
    case DType::bfloat16: return function(std::type_identity<BFloat16>());
    case DType::float32:  return function(std::type_identity<float>());
    case DType::float64:  return function(std::type_identity<double>());
    case DType::string:   break;
  }
  // clang-format on
  return function(std::type_identity<std::string>());
}

/// The bytes that one value takes in the tensor itself.
inline std::size_t width_of(DType dtype) {
  return with_type(dtype, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

template <class T>
concept Floating = std::floating_point<T> || Half<T>;

inline bool is_integer(DType dtype) {
  return with_type(dtype, []<class T>(std::type_identity<T>) {
    return std::integral<T> && !std::same_as<T, bool>;
  });
}

inline bool is_floating(DType dtype) {
  return with_type(dtype, []<class T>(std::type_identity<T>) { return Floating<T>; });
}

constexpr std::size_t dtype_count = static_cast<std::size_t>(DType::bfloat16) + 1;

/// The type that prints as `name`.
std::optional<DType> dtype_named(std::string_view name);

/// The product of the dimensions. Throws Error if one is negative, or no memory could hold it.
std::size_t size_of(const Shape& shape);

Shape with_first(std::int64_t size, const Shape& shape);
Shape with_last(const Shape& shape, std::int64_t size);
Shape without_first(const Shape& shape);
Shape joined(const Shape& outer, const Shape& inner);
Shape with_none_where_it_varies(Shape shape);

inline std::size_t varying_dimensions(const Shape& shape) {
  return std::ranges::count(shape, Shape::varies);
}

/// Whether the ranks are equal, and the dimensions too except where one of them varies.
bool may_match(const Shape& a, const Shape& b);

/// Whether it is finite, but would round to infinity as a float32.
inline bool overflows_float32(double value) {
  return std::isfinite(value) && std::abs(value) >= 0x1.ffffffp127;
}

/// Converts between numeric types as Dataset::cast describes. Throws Error for a value that does
/// not fit, and for a string on one side only.
void convert_values(const Tensor& from, DType dtype, Tensor& to);

/// Writes `value`, or its one value over and over, to `count` places of `out` from `first` on.
void fill_with(const Tensor& value, Tensor& out, std::size_t first, std::size_t count);

/// Between two tensors of one type, counting values flat.
void copy_values(const Tensor& from, std::size_t first, std::size_t count, Tensor& to,
                 std::size_t at);

void copy_row_of_strings(const Tensor& tensor, std::size_t index, Tensor& row);

/// Copies tensor[index] into `row`, whose shape must be without_first(tensor.shape()).
inline void copy_row(const Tensor& tensor, std::size_t index, Tensor& row) {
  if (tensor.dtype() == DType::string) {
    copy_row_of_strings(tensor, index, row);
  } else {
    const std::span<std::byte> to = row.bytes();
    copy_bytes(tensor.bytes().data() + index * to.size(), to.size(), to.data());
  }
}

}  // namespace headrace

template <>
struct fmt::formatter<headrace::Float16> : fmt::formatter<float> {};
template <>
struct fmt::formatter<headrace::BFloat16> : fmt::formatter<float> {};
template <>
struct fmt::formatter<headrace::DType> : fmt::ostream_formatter {};
template <>
struct fmt::formatter<headrace::Shape> : fmt::ostream_formatter {};
template <>
struct fmt::formatter<headrace::Schema> : fmt::ostream_formatter {};
template <>
struct fmt::formatter<headrace::Tensor> : fmt::ostream_formatter {};

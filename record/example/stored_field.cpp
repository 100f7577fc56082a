#include "record/example/stored_field.hpp"

#include <algorithm>
#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

void convert_stored(Tensor& values, DType dtype, Tensor& out) {
  if (values.dtype() == dtype) return swap(values, out);
  if (dtype != DType::uint64) return convert_values(values, dtype, out);
  out.reset(dtype, values.shape());  // Its bits are stored as they are.
  std::ranges::copy(values.bytes(), out.bytes().begin());
}

void make_in_shape(const StoredField& stored, const Shape& shape, Tensor& values, Tensor& out) try {
  convert_stored(values, stored.field.dtype, out);
  out.reshape(shape);
} catch (const Error& error) {
  throw Error(fmt::format("the feature {}: {}", in_quotes(stored.key), error.reason()));
}

}  // namespace

DType StoredField::stored_dtype() const {
  if (field.dtype == DType::string) return DType::string;
  return is_floating(field.dtype) ? DType::float32 : DType::int64;
}

std::int64_t StoredField::values_per_row() const {
  if (field.shape.rank() == 0) return 0;
  const Shape row = without_first(field.shape);
  return varying_dimensions(row) > 0 ? 0 : static_cast<std::int64_t>(size_of(row));
}

void StoredField::make_whole(Tensor& values, Tensor& out) const {
  if (values.size() > 0 || !default_value || varying_dimensions(field.shape) > 0) {
    return make_in_shape(*this, field.shape, values, out);
  }
  out.reset(field.dtype, field.shape);
  fill_with(*default_value, out, 0, out.size());
}

void StoredField::make_rows(Tensor& values, Tensor& out) const {
  make_in_shape(*this, with_first(Shape::varies, without_first(field.shape)), values, out);
}

}  // namespace headrace

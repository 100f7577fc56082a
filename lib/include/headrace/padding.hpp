#pragma once

#include <concepts>
#include <headrace/tensor.hpp>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace headrace {

/// Scalars to pad with: one for all fields, as in `-1`, or by field, as in `{{"tokens", -1}}`. A
/// field with neither gets zero, or the empty string.
class PaddingValues {
 public:
  using ByField = std::map<std::string, Tensor>;

  PaddingValues() = default;
  PaddingValues(ByField values) : by_field_(std::move(values)) {}
  PaddingValues(std::initializer_list<ByField::value_type> values) : by_field_(values) {}

  /// It must suit every field that has a dimension, and no value of its own.
  template <std::convertible_to<Tensor> Scalar>
  PaddingValues(Scalar value) : for_all_(std::move(value)) {}

  /// A field's own value, to assign to.
  Tensor& operator[](const std::string& field) { return by_field_[field]; }

  const ByField& by_field() const { return by_field_; }
  const std::optional<Tensor>& for_all() const { return for_all_; }

 private:
  ByField by_field_;
  std::optional<Tensor> for_all_;
};

}  // namespace headrace

#pragma once

#include <cstdint>
#include <headrace/schema.hpp>
#include <optional>
#include <string>

namespace headrace {

/// A field that is one feature of an Example, in a type and a shape of its own.
struct StoredField {
  /// The type of the feature's list: int64, float32 or string.
  DType stored_dtype() const;

  /// The values for each place along the first dimension, or 0 if that is not fixed.
  std::int64_t values_per_row() const;

  /// Makes the field of all the feature's values, which it may ruin. Throws Error, naming the
  /// feature, unless they fit.
  void make_whole(Tensor& values, Tensor& out) const;

  /// The same for the values of some whole rows.
  void make_rows(Tensor& values, Tensor& out) const;

  Field field{};  ///< One of its dimensions may vary.
  std::string key{};
  std::optional<Tensor> default_value{};  ///< For a feature with no values.
};

}  // namespace headrace

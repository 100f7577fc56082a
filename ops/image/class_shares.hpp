#pragma once

#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/schema.hpp>
#include <string>

namespace headrace {

/// Turns a batch's labels into float32 [rows, classes]: each class's share of each row. They may be
/// class numbers, or such shares already. Both functions throw Error for any others.
struct ClassShares {
  Field field_after(DType dtype, const Shape& shape) const;

  /// A number that is no class is blamed on its own record.
  void make(Element& batch) const;

  std::string op;
  std::string field;
  std::int64_t classes = 0;
  double smoothing = 0;  ///< The share of each label that is spread over all classes.
};

}  // namespace headrace

#pragma once

#include <headrace/export.hpp>
#include <headrace/shape.hpp>
#include <headrace/tensor.hpp>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// What holds for one field in every row. Dimensions may be Shape::varies.
struct Field {
  std::string name{};
  DType dtype = DType::float32;
  Shape shape{};

  bool operator==(const Field&) const = default;
};

/// The fields of a dataset's rows, where they are known before reading any.
class HEADRACE_API Schema {
 public:
  /// Unknown.
  Schema() = default;

  /// As in `{{"x", DType::float32, {Shape::varies, 2}}, {"label", DType::int64}}`. Throws Error if
  /// a name comes twice.
  Schema(std::initializer_list<Field> fields) : Schema(std::vector<Field>(fields)) {}
  explicit Schema(std::vector<Field> fields);

  bool known() const { return known_; }
  const std::vector<Field>& fields() const { return fields_; }

  /// Throws Error, naming the fields, if there is no such one.
  const Field& operator[](std::string_view name) const;

  bool operator==(const Schema&) const = default;

 private:
  bool known_ = false;
  std::vector<Field> fields_;
};

/// Prints as `{x: float32[?, 2], label: int64[]}`.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Schema& schema);

}  // namespace headrace

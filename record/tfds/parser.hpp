#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "record/example/parser.hpp"
#include "record/example/stored_field.hpp"
#include "record/tfds/features.hpp"

namespace headrace::tfds_format {

/// Reads the features of TFDS's records as far as that is cheap: a value that has an Encoding stays
/// a string. A nested sequence becomes NAME, flat, and its row lengths. A stored shape becomes
/// NAME/shape.
class Parser {
 public:
  /// Throws Error if two fields would have one name.
  explicit Parser(const std::vector<Leaf>& leaves);

  const std::vector<StoredField>& fields() const { return fields_; }
  const Schema& schema() const { return schema_; }

  /// Safe to call from several threads. Throws Error, naming the feature, for values that do not
  /// fit it and for lengths that disagree.
  void parse(std::string_view record, Element& out) const;

 private:
  /// The first dimension of the field `rows` is that of `other`, or the sum of its values.
  struct Agreement {
    std::size_t rows;
    std::size_t other;
    bool is_sum;
  };

  std::vector<StoredField> plan_fields(const std::vector<Leaf>& leaves);
  void check(const Agreement& agreement, const Element& row) const;

  std::vector<Agreement> agreements_;
  std::vector<StoredField> fields_;
  Schema schema_;
  Names names_;
  ExampleParser lists_;
};

/// What TFDS gives in the place of an optional value that is absent: the lowest of its type.
Tensor absent_value(DType dtype);

}  // namespace headrace::tfds_format

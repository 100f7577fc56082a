#pragma once

// Relating schemas and elements.

#include <headrace/element.hpp>
#include <headrace/schema.hpp>
#include <string>

#include "lib/core/internals.hpp"

namespace headrace {

Schema schema_of(const Element& element);
Names names_of(const Schema& schema);

/// The position in `names` of each of `wanted`, in time that is linear in both. Throws Error,
/// naming the fields, for one that is not there.
std::vector<std::size_t> find_fields(std::span<const std::string> names,
                                     std::span<const std::string> wanted);

/// Some fields of row after row. Where rows are as their schema says, nothing is searched.
class FieldFinder {
 public:
  /// Throws Error if the schema is known and lacks one.
  FieldFinder(const Schema& schema, std::vector<std::string> names);

  const std::vector<std::string>& names() const { return names_; }

  /// Their positions in the schema, or none if that is unknown.
  const std::vector<std::size_t>& positions() const { return positions_; }

  /// Calls visit(i, tensor) for the i-th name. Throws Error, before any call, if one is not there.
  template <class SomeElement, class Visit>
  void for_each(SomeElement& row, Visit visit) const {
    if (is_as_known(row)) {
      for (std::size_t i = 0; i < names_.size(); ++i) visit(i, row[positions_[i]]);
    } else if (names_.size() == 1) {
      visit(0, row[names_[0]]);
    } else {
      const std::vector<std::size_t> found = find_fields(row.names(), names_);
      for (std::size_t i = 0; i < names_.size(); ++i) visit(i, row[found[i]]);
    }
  }

 private:
  bool is_as_known(const Element& row) const;

  std::vector<std::string> names_;
  std::vector<std::size_t> positions_;
};

/// Like Element::set, but a name that is taken is an error.
void add_field(Element& element, const std::string& name, Tensor tensor);

/// The same for row after row, without allocating.
class ExtraField {
 public:
  enum Side : std::uint8_t { first, last };

  ExtraField(std::string name, Side side) : name_(std::move(name)), side_(side) {}

  /// Swaps the row's tensors into `out`, and returns the extra one there, with stale values.
  Tensor& add(Element& row, Element& out);

 private:
  std::string name_;
  Side side_;
  Names row_names_;
  Names names_;
};

/// Throws Error unless the element has exactly the schema's fields, in any order, and puts them in
/// the schema's. An unknown schema allows anything.
void conform(Element& element, const Schema& schema);

/// What holds for the rows of both, which is unknown if ranks differ. Throws Error if names or
/// types do.
Schema common_schema(const Schema& a, const Schema& b);

/// The first dimension that all fields share, or Shape::varies. Throws Error if there is no field,
/// a scalar, or a difference.
std::int64_t row_count(const Schema& batch);
std::int64_t row_count(const Element& batch);

/// What a row of a batch gets, by which it differs from the batch's other rows.
Origin origin_of_slice(const Element& batch, std::size_t index);

/// Copies row `index` of every field.
void slice_row(const Element& batch, std::size_t index, Element& row);

/// The schema of those rows.
Schema row_schema(const Schema& batch);

}  // namespace headrace

#pragma once

#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/padding.hpp>
#include <headrace/schema.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/core/internals.hpp"

namespace headrace {

/// How to pad; see PaddedBatchOptions.
struct Padding {
  std::map<std::string, Shape> shapes{};
  PaddingValues values{};
  bool add_lengths = true;
};

/// Makes a batch of rows. Its errors name `op`, and are never DataErrors, since skipping one would
/// lose the good rows of its batch.
class Stacker {
 public:
  /// Without `padding`, shapes must be equal. Throws Error if the padding does not suit the schema.
  Stacker(std::string op, Schema rows, std::optional<Padding> padding = {});

  /// It joins the rows of each field whose first dimension may vary, and adds their offsets.
  static Stacker ragged(std::string op, Schema rows);

  /// Of batches with this many rows, which may be Shape::varies.
  Schema schema(std::int64_t batch_size) const;

  /// There must be at least one row. Strings are moved out of the rows, not copied.
  void stack(std::span<Element> rows, Element& batch);

  /// From now on, pads the first dimension of `field` to exactly `length`.
  void pad_first_dimension(const std::string& field, std::int64_t length);

  struct Column {
    Field field;
    Shape padded_shape;
    Tensor padding_value{};

    /// The position in the batch of its rows' lengths, or in a ragged one of their offsets.
    std::optional<std::size_t> extent{};
  };

  /// The plan, for code that writes a batch of rows with a known schema by itself. A batch has a
  /// field for each column, and then the extents.
  std::span<const Column> columns() const { return columns_; }
  const Names& batch_names() const { return batch_names_; }
  bool pads() const { return padding_.has_value(); }
  bool is_ragged() const { return is_ragged_; }

 private:
  void plan(const Schema& rows, bool lengths_may_vary);
  Column plan_column(const Field& field) const;
  bool may_need_padding(const Column& column) const;
  void check_fields(std::span<Element> rows);
  void join(std::span<Element> rows, std::size_t column, Element& batch) const;
  Shape measure(std::span<Element> rows, std::size_t column) const;
  [[noreturn]] void refuse(std::span<Element> rows, std::size_t row, std::size_t column,
                           std::string_view but) const;

  std::string op_;
  Schema rows_;
  std::optional<Padding> padding_;
  bool is_ragged_ = false;
  std::vector<Column> columns_;
  Names batch_names_;
  std::optional<std::pair<std::string, std::int64_t>> first_dimension_;
};

}  // namespace headrace

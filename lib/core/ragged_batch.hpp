#pragma once

// In a ragged batch, a field NAME that has NAME_offsets beside it holds its rows end to end. Row i
// is NAME[offsets[i]] up to NAME[offsets[i + 1]]. Other fields are stacked as in any batch.

#include <cstddef>
#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/schema.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/core/internals.hpp"

namespace headrace {

constexpr std::string_view offsets_suffix = "_offsets";

inline std::string offsets_name(const std::string& field) {
  return field + std::string(offsets_suffix);
}

/// How many offsets so many rows have. Either may be Shape::varies.
constexpr std::int64_t offsets_for(std::int64_t rows) { return rows < 0 ? rows : rows + 1; }

/// Two positions among a ragged batch's fields.
struct RaggedField {
  std::size_t values;
  std::size_t offsets;
};

std::vector<RaggedField> find_ragged_fields(std::span<const std::string> names);

/// The schema that ragged batches would have if their rows were stacked.
Schema as_if_stacked(const Schema& ragged);

/// Keeps at most `length` of each row. The offsets are int64 and sound. `spare` lends its memory.
void truncate_rows(Tensor& values, Tensor& offsets, std::int64_t length, Tensor& spare);

/// Takes rows from one batch after another, ragged or not.
class BatchRows {
 public:
  explicit BatchRows(bool is_ragged) : is_ragged_(is_ragged) {}

  /// Counts the batch's rows. Throws Error if its fields disagree.
  std::int64_t begin(const Element& batch);

  /// Copies one row of that batch, which leaves out the offsets.
  void cut(const Element& batch, std::int64_t row, Element& out) const;

  /// Makes a batch of `count` rows from `first` on, and then of the last row if `adds_last`.
  void slice(const Element& batch, std::int64_t first, std::int64_t count, bool adds_last,
             Element& out) const;

 private:
  struct Part {
    enum Kind : std::uint8_t { stacked, values, offsets };

    Kind kind = stacked;
    std::size_t list = 0;  // Unless it is stacked, its place in ragged_ and offsets_.
  };

  void learn_names(const Element& batch);
  void read_offsets(const Element& batch, std::size_t list);
  std::int64_t start_of(std::size_t field, std::int64_t row) const;

  bool is_ragged_;
  Names names_;
  Names row_names_;
  std::vector<Part> parts_;  // One for each field.
  std::vector<RaggedField> ragged_;
  std::vector<Tensor> offsets_;  // As int64.
  std::int64_t rows_ = 0;
};

}  // namespace headrace

#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/feature.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "lib/core/stacker.hpp"

namespace headrace {

/// Decodes one feature of record after record, for a batch. Methods return false at anything
/// unusual, faults included, or throw wire::Malformed.
class ColumnReader {
 public:
  /// The feature must outlive this. `row_size` leaves out a dimension that varies.
  ColumnReader(const Feature& feature, std::size_t row_size);

  /// Starts a batch, whose values go to `out`. Without that, they are only checked.
  void begin(std::size_t rows, Tensor* out);

  /// Takes the next rows' Feature messages, which lie within their records. An empty one is absent.
  /// It may change the views.
  bool read(std::span<std::string_view> messages);

  /// Whether every row has had the feature, or can do without.
  bool is_complete() const;

  /// Whether it has yet to write its values, which are lists of any length.
  bool holds_lists() const { return kind_ == Kind::open || kind_ == Kind::open_integers; }

  /// Writes those end to end, or else each padded as `plan` says.
  void write_ragged(Tensor& offsets) const;
  bool write_padded(const Stacker::Column& plan, bool may_pad, Tensor* lengths) const;

 private:
  enum class Kind : std::uint8_t { one_float, one_integer, fixed, open, open_integers, unused };

  bool read_one_float(std::size_t row, std::string_view message);
  bool read_one_integer(std::size_t row, std::string_view message);
  bool read_fixed(std::size_t row, std::string_view message);
  bool read_list(std::size_t row, std::string_view message);
  bool read_integer_lists(std::size_t first_row, std::span<std::string_view> messages);
  bool append(std::string_view message);
  bool is_sound(std::string_view message) const;
  void fill_with_default() const;

  /// Calls visit(values, out), with the values so far and those of the output.
  template <class Visit>
  void with_values(Visit visit) const;

  Kind kind_ = Kind::unused;
  DType dtype_;
  std::size_t next_row_ = 0;
  std::size_t rows_present_ = 0;
  std::byte* scalars_ = nullptr;
  std::size_t row_size_;

  // The lists so far, end to end, in the vector of their type. It has room after the first count_.
  std::size_t count_ = 0;
  std::vector<std::int64_t> integers_;
  std::vector<std::uint32_t> lengths_;
  std::vector<float> floats_;
  std::vector<std::string_view> strings_;

  const Feature& feature_;
  std::size_t rows_ = 0;
  Tensor* out_ = nullptr;
};

}  // namespace headrace

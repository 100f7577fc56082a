#pragma once

#include <cstdint>
#include <exception>
#include <headrace/tensor.hpp>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/file.hpp"
#include "record/steps/layout.hpp"
#include "record/steps/step_index.pb.h"

namespace headrace::step_index {

using Header = proto::StepIndex;

/// Nothing unless it is sound, of this format, and has this stamp.
std::optional<Header> read_header(const File& index, const std::string& stamp);

/// Something fails its checksum: either the index is damaged, or the record.
struct Unverified : std::exception {};

/// What must be kept of a Header::Record to read it.
struct RecordPlace {
  explicit RecordPlace(const Header::Record& record);

  std::int64_t offset;
  std::int64_t size;
  std::int64_t columns_offset;
  std::uint32_t columns;
  std::uint32_t columns_checksum;
};

/// Reads parts of one record. Its methods throw Unverified, and StorageError.
class RecordParts {
 public:
  /// The files must outlast this.
  RecordParts(const File& records, const File& index, const RecordPlace& place);

  /// Null if the record lacks the feature.
  const Column* find(std::uint32_t key) const;

  /// Makes a list of the values from `first` to before `end`, which the column must have, of this
  /// type and in pieces.
  void read(const Column& column, DType dtype, std::int64_t first, std::int64_t end, Tensor& out);

 private:
  std::string_view read_pieces(const Column& column, std::int64_t first, std::int64_t end);

  const File& records_;
  const File& index_;
  std::int64_t record_size_;
  std::vector<Column> columns_;
  std::vector<Piece> pieces_;
  std::string bytes_;
};

}  // namespace headrace::step_index

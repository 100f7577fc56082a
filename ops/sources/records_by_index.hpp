#pragma once

#include <cstdint>
#include <vector>

#include "ops/sources/file_source.hpp"

namespace headrace {

/// For a source of TFRecord files, in the order of its parts. They are indexed on first
/// use, so that reading in order never pays for it, and that takes 8 bytes a record.
OpenRandomAccess reads_records_by_index();

/// As FileFormat::locate().
void locate_records(FilePart& part);

/// As read_frame(), but it throws the reason.
void read_checked_frame(const FileFormat& format, const File& file, const Origin& origin,
                        std::int64_t size, Row& row);

/// The records of such a source, counted, so that a run of them can be read by itself. This works
/// for compressed files too, by reading them.
class RecordRuns {
 public:
  explicit RecordRuns(const Node& source);

  std::int64_t count() const { return firsts_.back(); }

  /// A source of `size` records from `first` on. It may begin and end within files.
  Dataset cut(std::int64_t first, std::int64_t size) const;

 private:
  FilePart cut_file(std::size_t number, std::int64_t first, std::int64_t end) const;

  const FileSource& source_;
  std::vector<std::int64_t> firsts_;  // Each file's first record, and then the count.
};

}  // namespace headrace

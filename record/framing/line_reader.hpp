#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/error.hpp>
#include <memory>
#include <optional>
#include <string_view>

#include "lib/io/source_file.hpp"
#include "record/compression/stream.hpp"

namespace headrace {

/// Reads one text file in order, whatever its compression. Lines end in \n, \r\n or \r.
class LineReader {
 public:
  /// Starts at a line whose number and offset an earlier reader gave. Throws StorageError for a
  /// file of another kind.
  explicit LineReader(const SourceFile& file, std::int64_t record = 0, std::int64_t offset = 0);

  /// The same with that file open to read forwards.
  LineReader(const SourceFile& file, std::unique_ptr<File> open, std::int64_t record,
             std::int64_t offset);

  /// The next line without its end or a byte-order mark, valid until the next call, or nothing at
  /// the end. Throws DataError where a compressed stream breaks off, and then has ended.
  std::optional<std::string_view> next();

  /// Of the line that next() last returned. The file's name lasts as long as the process.
  const Origin& origin() const { return last_; }

  /// Where a new reader would go on just as this one will, also after a DataError.
  std::int64_t next_record() const { return next_record_; }
  std::int64_t next_offset() const { return stream_.offset(); }

  bool is_compressed() const { return stream_.compression() != Compression::none; }

 private:
  std::size_t measure_line();
  [[noreturn]] void fail_at_ending();

  ByteStream stream_;
  Origin last_;
  std::int64_t next_record_;
};

}  // namespace headrace

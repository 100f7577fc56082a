#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/source_file.hpp"
#include "ops/engine/row.hpp"

namespace headrace {

/// The start of a row in a file.
struct FilePlace {
  std::int64_t record = 0;
  std::int64_t offset = 0;
};

/// Some of a file's records, by their numbers.
struct RecordRange {
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::int64_t in_file = 0;
};

/// The rows of one file that start from a place on, and before an offset.
struct FilePart {
  /// Its records, in a file that has turned out to hold so many. Throws Error if it should not.
  RecordRange range_within(std::int64_t in_file) const;

  SourceFile file;
  FilePlace start{};
  std::int64_t end = INT64_MAX;

  /// If a dataset's description tells. The place and the offset then wait for FileFormat::locate().
  std::optional<RecordRange> records{};
};

/// Reads the rows of one file in order. It alone decides what is damage, and says why.
class FileReader {
 public:
  virtual ~FileReader() = default;

  /// The next row's bytes, until the next call, or nothing at the end. After a DataError it goes on
  /// with the next good row.
  virtual std::optional<std::string_view> next() = 0;

  /// Of that row.
  virtual const Origin& origin() const = 0;

  /// Where a new reader would continue.
  virtual FilePlace place() const = 0;
};

/// A kind of file whose rows are each one string.
class FileFormat : public RowSource {
 public:
  /// From this size on, a row is an element at once, so that its bytes are never copied again.
  static constexpr std::size_t large_row = std::size_t{64} << 10U;

  FileFormat(std::string format_name, std::string field);

  virtual std::unique_ptr<FileReader> open(const SourceFile& file, std::unique_ptr<File> open,
                                           FilePlace start) const = 0;

  /// Whether this is a plain local TFRecord file, whose records any thread can find and check.
  virtual bool has_frames(const SourceFile& /*file*/, const File& /*open*/) const { return false; }

  /// Finds where a part's `records` start and end, unless they are the whole file.
  virtual void locate(FilePart& /*part*/) const {}

  /// For a part that seems to have other `records` than it should. Throws Error unless damage,
  /// which its reader has reported, explains that.
  virtual void recount(const FilePart& /*part*/) const {}

  void make(const Row& row, Element& out) const final;

  [[gnu::always_inline]] void write(std::string_view bytes, const Origin& origin, Row& row) const {
    if (bytes.size() >= large_row) return refill(large_string(origin, row), bytes);
    row.refer(*this, origin.file, origin.record, origin.offset);
    std::copy(bytes.begin(), bytes.end(), row.bytes().reset(bytes.size()).begin());
  }

  /// Makes `row` an element, and returns its string to be written.
  std::string& large_string(const Origin& origin, Row& row) const;

  const std::string name;
  const Names fields;
};

/// A FileReader of a class that has RecordReader's methods.
template <class Reader>
class ReaderOf final : public FileReader {
 public:
  ReaderOf(const SourceFile& file, std::unique_ptr<File> open, FilePlace start)
      : reader_(file, std::move(open), start.record, start.offset) {}

  std::optional<std::string_view> next() override { return reader_.next(); }
  const Origin& origin() const override { return reader_.origin(); }
  FilePlace place() const override { return {reader_.next_record(), reader_.next_offset()}; }

 private:
  Reader reader_;
};

}  // namespace headrace

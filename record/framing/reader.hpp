#pragma once

#include <cstdint>
#include <headrace/error.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "lib/io/source_file.hpp"
#include "record/compression/stream.hpp"
#include "record/framing/cost.hpp"
#include "record/framing/frame.hpp"
#include "record/framing/index.hpp"

namespace headrace {

enum class FaultKind {
  truncated_header,
  truncated_payload,
  truncated_footer,
  length_crc,
  payload_crc,
  truncated_stream,
  corrupt_stream,
  too_large,
  missing_records,  ///< The file ends between records, but its index lists more.
};

/// The enumerator's own spelling.
std::string_view name_of(FaultKind kind);

/// A damaged place in a TFRecord file.
class RecordFault : public DataError {
 public:
  RecordFault(FaultKind kind, const Origin& origin, std::string_view detail = {},
              const Cost& cost = {});

  FaultKind kind() const { return kind_; }

  /// The reason without the cost and the advice, as in "the payload fails its checksum".
  std::string problem() const;

 private:
  FaultKind kind_;
  std::size_t problem_size_;
};

/// Throws an Error that is no DataError: without its index, the whole file is out of reach.
[[noreturn]] void throw_cannot_index(const RecordFault& fault);

/// Reads one TFRecord file in order, whatever its compression, verifying both checksums.
class RecordReader {
 public:
  /// Starts at a record whose number and offset an earlier reader gave. Throws StorageError for a
  /// file of another kind.
  explicit RecordReader(const SourceFile& file, std::int64_t record = 0, std::int64_t offset = 0);

  /// The same with that file open to read forwards.
  RecordReader(const SourceFile& file, std::unique_ptr<File> open, std::int64_t record,
               std::int64_t offset);

  /// The next payload, valid until the next call, or nothing at the end. Throws RecordFault at
  /// damage, once it has found where to go on. Record numbers move on by the fault's loss, so
  /// they stay true if that is exact.
  std::optional<std::string_view> next();

  /// If the next record has `large` bytes or more and lies in a plain file between sound headers,
  /// moves past it and returns its size. Otherwise returns 0. Whether or not its payload then
  /// passes read_skipped_record(), next() would have gone on from the same place.
  std::size_t skip_if_large(std::size_t large) {
    const std::string_view ahead = stream_.peek(header_size);
    const bool is_large = ahead.size() >= header_size && load<std::uint64_t>(ahead.data()) >= large;
    return is_large ? skip_record() : 0;
  }

  /// A URL's bytes have to pass by even if they are skipped. These are the last skipped record's,
  /// for check_skipped_record(), and valid until the next call. Empty for a local file.
  std::string_view skipped_bytes() const { return skipped_; }

  /// Of the record that next() last returned. The file's name lasts as long as the process.
  const Origin& origin() const { return last_; }

  /// Where a new reader would go on just as this one will, also after a fault.
  std::int64_t next_record() const { return next_record_; }
  std::int64_t next_offset() const { return stream_.offset(); }

  bool is_compressed() const { return stream_.compression() != Compression::none; }

 private:
  std::size_t skip_record();
  bool has_header_after(std::size_t frame_size);
  void check_end();
  [[noreturn]] void fail_payload(std::size_t frame_size);
  [[noreturn]] void fail_short(FaultKind kind);
  [[noreturn]] void fail_and_search(FaultKind kind, std::string_view detail = {});
  [[noreturn]] void fail(FaultKind kind, std::string_view detail, const Cost& cost);
  void find_next_header();
  Cost cost_since(std::string_view header, FaultKind kind);
  std::int64_t records_lost_by_index();

  SourceFile file_;
  ByteStream stream_;
  bool is_remote_;
  std::string_view skipped_;
  Origin last_;
  std::int64_t next_record_;
  std::optional<Offsets> listed_;  // By the index, once damage has called for it.
  std::int64_t bytes_rechecked_ = 0;
};

/// Walks the file's headers. Throws RecordFault at a damaged one, and Error for a compressed file.
Offsets build_index(const SourceFile& file);

/// Reads a record's payload into the string's own memory. Throws RecordFault.
void read_skipped_record(const File& file, const Origin& origin, std::size_t size,
                         std::string& payload);

/// Verifies the checksum at the end of `bytes`, and leaves the payload. Throws RecordFault.
void check_skipped_record(const Origin& origin, std::string& bytes);

}  // namespace headrace

#include <atomic>
#include <mutex>

#include "lib/base/checks.hpp"
#include "lib/core/internals.hpp"
#include "lib/io/paths.hpp"
#include "ops/sources/files.hpp"
#include "record/framing/random_reader.hpp"
#include "record/framing/reader.hpp"

namespace headrace {
namespace {

class RecordFileReader final : public FileReader {
 public:
  RecordFileReader(const SourceFile& source, std::unique_ptr<File> file, FilePlace start)
      : reader_(source, std::move(file), start.row, start.offset) {}

  bool next(FileRow& row, std::size_t large) override {
    row.size = reader_.skip_if_large(large);
    row.bytes = reader_.skipped_bytes();
    if (row.size == 0) {
      const std::optional<std::string_view> payload = reader_.next();
      if (!payload) return false;
      row.bytes = *payload;
      row.size = payload->size();
    }
    row.origin = reader_.origin();
    row.next = {reader_.next_record(), reader_.next_offset()};
    return true;
  }

 private:
  RecordReader reader_;
};

/// No DataError: without its index, the whole file is out of reach.
[[noreturn]] void throw_cannot_index(const RecordFault& fault) {
  throw Error(
      "tfrecord",
      fault.problem() +
          ", so the file cannot be indexed. `recordtool repair` can save the other records.",
      fault.origin());
}

Offsets find_records(const SourceFile& file) try {
  if (std::optional<Offsets> offsets = read_index(file)) return std::move(*offsets);
  RecordReader reader(file);
  if (!reader.is_compressed()) return build_index(file);
  Offsets offsets{0};
  while (reader.next()) offsets.push_back(reader.next_offset());
  return offsets;
} catch (const RecordFault& fault) {
  throw_cannot_index(fault);
}

/// Indexes the files on first use, so that reading in order never pays for it.
class RecordsByNumber final : public RandomAccess {
 public:
  explicit RecordsByNumber(std::vector<SourceFile> files) : files_(std::move(files)) {}

  std::int64_t count() const override { return reader().count(); }

  void read(std::int64_t index, Element& out) const override {
    Internals::origin(out) = reader().read(index, payload_of(out));
  }

  bool is_remote() const override { return reader().is_remote(); }

  PendingRow begin_read(std::int64_t index) const override {
    RandomRecordReader::PendingRead read = reader().begin_read(index);
    return {read.bytes, [this, finish = std::move(read.finish)](Element& out) {
              Internals::origin(out) = finish(payload_of(out));
            }};
  }

 private:
  std::string& payload_of(Element& out) const {
    Internals::recycle(out, names_);
    return out[0].reset<std::string>({})[0];
  }

  const RandomRecordReader& reader() const {
    if (!is_indexed_.load(std::memory_order_acquire)) {
      const std::lock_guard lock(mutex_);
      try {
        if (!reader_) reader_.emplace(files_);
      } catch (const RecordFault& fault) {
        throw_cannot_index(fault);
      }
      is_indexed_.store(true, std::memory_order_release);
    }
    return *reader_;
  }

  std::vector<SourceFile> files_;
  Names names_ = make_names({"record"});
  mutable std::mutex mutex_;
  mutable std::atomic<bool> is_indexed_ = false;
  mutable std::optional<RandomRecordReader> reader_;
};

}  // namespace

Dataset tfrecord(const Paths& paths, const FileOptions& options) {
  const std::vector<SourceFile> files =
      as_op("tfrecord", [&] { return find_files(paths.patterns()); });
  return add_file_source(
      {.name = "tfrecord",
       .field = "record",
       .files = files,
       .options = options,
       .open =
           [](const SourceFile& source, std::unique_ptr<File> file, FilePlace start) {
             return std::make_unique<RecordFileReader>(source, std::move(file), start);
           },
       .read_large = read_skipped_record,
       .check_large = check_skipped_record,
       .random_access = std::make_shared<RecordsByNumber>(files),
       .find_rows = find_records});
}

}  // namespace headrace

#include <fmt/format.h>

#include <cstdio>
#include <deque>
#include <exception>
#include <headrace/error.hpp>
#include <headrace/record.hpp>

#include "lib/base/text.hpp"
#include "lib/io/file_names.hpp"
#include "record/framing/frame.hpp"
#include "record/framing/record_file.hpp"

namespace headrace {
namespace {

/// None unless the path is NAME@N or NAME@N.EXTENSION.
std::vector<std::string> shards_named_by(const std::string& path) {
  constexpr unsigned most_shards = 10'000;
  const std::string_view name = last_name_in(path);
  const std::size_t at = name.rfind('@');
  if (at == std::string_view::npos) return {};
  const std::string_view ending = name.substr(at + 1);
  std::string_view extension = ending;
  const unsigned count = take_number(extension).value_or(0);
  if (extension == ending || !(extension.empty() || extension.starts_with('.'))) return {};
  if (count == 0 || count > most_shards) {
    throw Error("RecordWriter",
                fmt::format("NAME@N writes from 1 to {} shards.", with_commas(most_shards)),
                {.file = path});
  }
  std::vector<std::string> shards;
  shards.reserve(count);
  for (unsigned index = 0; index < count; ++index) {
    shards.push_back(shard_path(path.substr(0, path.rfind('@')), index, count, extension));
  }
  return shards;
}

}  // namespace

class RecordWriter::Output {
 public:
  Output(const std::string& path, const RecordWriterOptions& options) : path_(path) {
    check_can_write_to(path);
    std::vector<std::string> paths = shards_named_by(path);
    is_sharded_ = !paths.empty();
    if (!is_sharded_) paths = {path};
    const bool is_plain = options.compression == Compression::none;
    const bool has_index = options.index.value_or(is_sharded_ && is_plain);
    if (has_index && !is_plain) refuse("a compressed file cannot have an index.");
    const auto company = paths.size() > 16 ? NewFile::Company::many : NewFile::Company::few;
    for (const std::string& one : paths) files_.emplace_back(one, options, has_index, company);
  }

  void write(std::string_view payload) {
    if (payload.size() > max_record_size) {
      refuse(
          fmt::format("a record of {} is past the limit of 2 GiB.", as_size(std::ssize(payload))));
    }
    begin_change();
    files_[records_++ % files_.size()].write(payload);
    broken_ = false;
  }

  void close() {
    begin_change();
    if (!is_sharded_) return files_.front().commit();
    std::vector<Renaming> finished;
    for (NewRecordFile& file : files_) file.finish(finished);
    // All the old shards go first, so that no moment shows a mixture of two sets as a whole one.
    for (const NewRecordFile& file : files_) file.remove_earlier();
    publish_together(finished);
  }

  bool is_abandoned() const { return broken_ || std::uncaught_exceptions() > exceptions_at_start_; }

 private:
  [[noreturn]] void refuse(std::string_view reason) const {
    throw Error("RecordWriter", reason, {.file = path_});
  }

  void begin_change() {
    if (broken_) refuse("an earlier write failed, so the file is discarded.");
    broken_ = true;  // Until the change is complete.
  }

  std::string path_;
  bool is_sharded_ = false;
  std::deque<NewRecordFile> files_;
  std::size_t records_ = 0;
  bool broken_ = false;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

RecordWriter::RecordWriter(const std::string& path, const RecordWriterOptions& options)
    : output_(std::make_unique<Output>(path, options)) {}

RecordWriter::RecordWriter(RecordWriter&& other) noexcept = default;

RecordWriter& RecordWriter::operator=(RecordWriter&& other) noexcept {
  RecordWriter replaced(std::move(other));  // Its destructor closes this writer's old file.
  output_.swap(replaced.output_);
  return *this;
}

RecordWriter::~RecordWriter() {
  if (!output_ || output_->is_abandoned()) return;
  try {
    close();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace: %s\n", error.what());
  }
}

void RecordWriter::write(std::string_view payload) {
  if (!output_) throw Error("RecordWriter", "the file is closed.");
  output_->write(payload);
}

void RecordWriter::close() {
  if (const std::unique_ptr<Output> output = std::move(output_)) output->close();
}

}  // namespace headrace

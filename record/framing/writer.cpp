#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <headrace/error.hpp>
#include <headrace/record.hpp>
#include <optional>

#include "lib/base/text.hpp"
#include "lib/io/file.hpp"
#include "record/compression/compression.hpp"
#include "record/framing/frame.hpp"
#include "record/framing/index.hpp"

namespace headrace {

class RecordWriter::Output {
 public:
  Output(const std::string& path, const RecordWriterOptions& options)
      : path_(path), file_(path, options.overwrite) {
    if (options.compression != Compression::none) {
      if (options.index) refuse("a compressed file cannot have an index.");
      deflater_.emplace(file_, options.compression);
    }
    if (options.index) index_.emplace(index_path(path), true);
  }

  void write(std::string_view payload) {
    if (payload.size() > max_record_size) {
      refuse(
          fmt::format("a record of {} is past the limit of 2 GiB.", as_size(std::ssize(payload))));
    }
    begin_change();
    put({make_header(payload.size()).data(), header_size});
    put(payload);
    put({make_footer(payload).data(), footer_size});
    const auto frame_size = static_cast<std::int64_t>(header_size + payload.size() + footer_size);
    if (index_) index_->write(index_line(offset_, frame_size));
    offset_ += frame_size;
    broken_ = false;
  }

  void close() {
    begin_change();
    if (deflater_) deflater_->finish();
    file_.commit();
    if (index_) {
      index_->commit();
    } else {
      std::remove(index_path(path_).c_str());  // If there is one, it describes an earlier file.
    }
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

  void put(std::string_view bytes) { deflater_ ? deflater_->write(bytes) : file_.write(bytes); }

  std::string path_;
  NewFile file_;
  std::optional<Deflater> deflater_;
  std::optional<NewFile> index_;
  std::int64_t offset_ = 0;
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

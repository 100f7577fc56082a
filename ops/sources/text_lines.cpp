#include <fmt/core.h>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/io/paths.hpp"
#include "ops/sources/files.hpp"
#include "record/compression/stream.hpp"

namespace headrace {
namespace {

constexpr std::size_t longest_line = 256'000'000;

/// Lines end in \n, \r\n or \r.
class LineReader final : public FileReader {
 public:
  LineReader(const SourceFile& source, std::unique_ptr<File> file, FilePlace start)
      : stream_(std::move(file), compression_of_text),
        origin_{.file = source.name(), .record = start.row - 1} {
    stream_.skip_to(start.offset);
    if (stream_.offset() == 0) skip_byte_order_mark();
  }

  bool next(FileRow& row, std::size_t /*large*/) override {
    if (has_failed_) return false;
    ++origin_.record;
    origin_.offset = stream_.offset();
    const std::size_t length = measure_line();
    const std::string_view bytes = stream_.peek(length + 2);
    if (length == bytes.size() && stream_.ending() != Ending::clean) {
      fail(stream_.ending() == Ending::truncated ? "the compressed stream is truncated."
                                                 : "the compressed stream is corrupt.");
    }
    if (bytes.empty()) return false;
    const std::string_view ending = bytes.substr(length, 2);
    stream_.advance(length + (ending == "\r\n" ? 2 : std::min<std::size_t>(ending.size(), 1)));
    row = {bytes.substr(0, length), length, origin_, {origin_.record + 1, stream_.offset()}};
    return true;
  }

 private:
  [[noreturn]] void fail(std::string_view reason) {
    has_failed_ = true;
    throw DataError("text_lines", reason, origin_);
  }

  void skip_byte_order_mark() {
    const std::string_view start = stream_.peek(3);
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
      throw Error("text_lines", "the file is UTF-16. Save it as UTF-8.", {.file = origin_.file});
    }
    if (start.starts_with("\xef\xbb\xbf")) stream_.advance(3);
  }

  std::size_t measure_line() {
    std::size_t length = 0;
    for (std::string_view bytes; (bytes = stream_.peek(length + 1)).size() > length;) {
      const auto is_end = [](char byte) { return byte == '\n' || byte == '\r'; };
      length = std::find_if(bytes.begin() + length, bytes.end(), is_end) - bytes.begin();
      if (length > longest_line) {
        throw Error("text_lines",
                    fmt::format("the line is past the limit of {}.", as_size(longest_line)),
                    origin_);
      }
      if (length < bytes.size()) break;
    }
    return length;
  }

  ByteStream stream_;
  Origin origin_;
  bool has_failed_ = false;
};

}  // namespace

Dataset text_lines(const Paths& paths, const FileOptions& options) {
  return add_file_source(
      {.name = "text_lines",
       .field = "line",
       .files =
           as_op("text_lines", [&] { return find_files(paths.patterns(), Sidecars::indexes); }),
       .options = options,
       .open = [](const SourceFile& source, std::unique_ptr<File> file, FilePlace start) {
         return std::make_unique<LineReader>(source, std::move(file), start);
       }});
}

}  // namespace headrace

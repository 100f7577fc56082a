#include <fmt/core.h>

#include "lib/checks.hpp"
#include "lib/internals.hpp"
#include "lib/paths.hpp"
#include "lib/text.hpp"
#include "ops/files.hpp"
#include "record/stream.hpp"

namespace headrace {
namespace {

constexpr std::size_t longest_line = 256'000'000;

/// Lines end in \n, \r\n or \r.
class LineIterator final : public Iterator {
 public:
  LineIterator(const std::string& path, Names names, CursorReader& from)
      : names_(std::move(names)), stream_(path, compression_of_text), line_number_(from.read()) {
    stream_.skip_to(from.read());
    if (stream_.offset() == 0) skip_byte_order_mark();
  }

  bool next(Element& out) override {
    if (has_failed_) return false;
    const std::size_t length = measure_line();
    const std::string_view bytes = stream_.peek(length + 2);
    if (length == bytes.size() && stream_.ending() != Ending::clean) {
      fail(stream_.ending() == Ending::truncated ? "the compressed stream is truncated."
                                                 : "the compressed stream is corrupt.");
    }
    if (bytes.empty()) return false;
    Internals::recycle(out, names_, origin());
    refill(out[0].reset<std::string>({})[0], bytes.substr(0, length));
    const std::string_view ending = bytes.substr(length, 2);
    stream_.advance(length + (ending == "\r\n" ? 2 : std::min<std::size_t>(ending.size(), 1)));
    ++line_number_;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(line_number_);
    to.write(stream_.offset());
  }

 private:
  Origin origin() const {
    return {.file = stream_.name(), .record = line_number_, .offset = stream_.offset()};
  }

  [[noreturn]] void fail(std::string_view reason) {
    has_failed_ = true;
    throw DataError("text_lines", reason, origin());
  }

  void skip_byte_order_mark() {
    const std::string_view start = stream_.peek(3);
    if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
      throw Error("text_lines", "the file is UTF-16. Save it as UTF-8.", {.file = stream_.name()});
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
                    origin());
      }
      if (length < bytes.size()) break;
    }
    return length;
  }

  Names names_;
  ByteStream stream_;
  std::int64_t line_number_;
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
       .open = [names = make_names({"line"})](const std::string& path, CursorReader& from) {
         return std::make_unique<LineIterator>(path, names, from);
       }});
}

}  // namespace headrace

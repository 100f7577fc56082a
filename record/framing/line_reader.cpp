#include "record/framing/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/io/file_sequence.hpp"
#include "record/framing/cost.hpp"
#include "record/framing/file_kind.hpp"

namespace headrace {

LineReader::LineReader(const SourceFile& file, std::int64_t record, std::int64_t offset)
    : LineReader(file, open_to_read_forwards(file, offset), record, offset) {}

LineReader::LineReader(const SourceFile& file, std::unique_ptr<File> open, std::int64_t record,
                       std::int64_t offset)
    : stream_(open_text(std::move(open))), last_{.file = file.name()}, next_record_(record) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  stream_.skip_to(offset);
  if (offset == 0 && stream_.peek(byte_order_mark.size()).starts_with(byte_order_mark)) {
    stream_.advance(byte_order_mark.size());
  }
}

std::optional<std::string_view> LineReader::next() {
  last_.record = next_record_;
  last_.offset = stream_.offset();
  const std::size_t length = measure_line();
  const std::string_view bytes = stream_.peek(length + 2);
  if (length == bytes.size() && stream_.ending() != Ending::clean) fail_at_ending();
  if (bytes.empty()) return {};
  const std::string_view line_end = bytes.substr(length, 2);
  stream_.advance(length + (line_end == "\r\n" ? 2 : std::min<std::size_t>(line_end.size(), 1)));
  ++next_record_;
  return bytes.substr(0, length);
}

std::size_t LineReader::measure_line() {
  constexpr std::size_t longest_line = 256'000'000;
  std::size_t length = 0;
  for (std::string_view bytes; (bytes = stream_.peek(length + 1)).size() > length;) {
    const auto is_end = [](char byte) { return byte == '\n' || byte == '\r'; };
    length = std::find_if(bytes.begin() + length, bytes.end(), is_end) - bytes.begin();
    if (length > longest_line) {
      throw Error("text_lines",
                  fmt::format("the line is past the limit of {}.", as_size(longest_line)), last_);
    }
    if (length < bytes.size()) break;
  }
  return length;
}

void LineReader::fail_at_ending() {
  const bool is_cut = stream_.ending() == Ending::truncated;
  stream_.pass_ending();
  const Cost cost = estimated_cost({.start = last_, .noun = "line", .is_cut = is_cut}, stream_);
  next_record_ += cost.loss.records;
  // Lines have no checksums of their own, and the stream's comes last.
  const char* problem = is_cut ? "truncated" : "corrupt, and lines before this may be wrong";
  throw DataError("text_lines",
                  fmt::format("the compressed stream is {}. That costs {}.", problem, cost.text),
                  last_, cost.loss);
}

}  // namespace headrace

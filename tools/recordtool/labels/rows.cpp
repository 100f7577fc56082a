#include "recordtool/labels/rows.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <new>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/text_file.hpp"

namespace headrace::recordtool {
namespace {

// Reads one row with libcsv, a line at a time.
class CsvRow {
 public:
  explicit CsvRow(const Dialect& dialect) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, dialect.separator);
    csv_set_quote(&parser_, dialect.quoted ? '"' : '\0');  // The text has no zeros.
    csv_set_space_func(&parser_, [](unsigned char c) { return static_cast<int>(c == ' '); });
  }
  CsvRow(const CsvRow&) = delete;
  CsvRow& operator=(const CsvRow&) = delete;
  ~CsvRow() { csv_free(&parser_); }

  // Returns false if the line breaks the rules for quotes.
  bool add(std::string_view line) {
    ended_ = line.find_first_not_of(' ') == std::string_view::npos && !begun_;
    begun_ = true;
    return feed(line) && feed("\n");
  }

  // It has not while a quote is open.
  bool ended() const { return ended_; }

  std::vector<std::string> take_cells() { return std::move(cells_); }

 private:
  bool feed(std::string_view bytes) {
    const auto add_cell = [](void* cell, std::size_t size, void* self) {
      const std::string_view text(static_cast<const char*>(cell), size);
      static_cast<CsvRow*>(self)->cells_.emplace_back(trimmed(text));
    };
    const auto end_row = [](int, void* self) { static_cast<CsvRow*>(self)->ended_ = true; };
    csv_parse(&parser_, bytes.data(), bytes.size(), add_cell, end_row, this);
    if (csv_error(&parser_) == CSV_ENOMEM) throw std::bad_alloc();
    return csv_error(&parser_) == CSV_SUCCESS;
  }

  csv_parser parser_{};
  std::vector<std::string> cells_;
  bool begun_ = false;
  bool ended_ = false;
};

class RowReader {
 public:
  RowReader(std::string_view text, const Dialect& dialect, const ImageNames& images)
      : text_(text), dialect_(dialect), images_(images) {}

  bool at_end() const { return start_ >= text_.size(); }

  Row next() {
    Row row{.line = line_, .text = line_at(start_)};
    check_length(row);
    if (dialect_.is_list()) {
      split_after_name(row);
    } else if (!read_cells(row)) {
      row.cells = literal_cells(row.text, dialect_.separator);
      row.misquoted = true;
    }
    check_length(row);
    start_ += row.text.size() + 1;
    line_ += std::ranges::count(row.text, '\n') + 1;
    return row;
  }

 private:
  std::string_view line_at(std::size_t start) const {
    return text_.substr(start, text_.find('\n', start) - start);
  }

  static void check_length(const Row& row) {
    if (std::ssize(row.text) <= max_line_bytes) return;
    refuse_line(row.line, fmt::format("it has {}, and the limit is {}.",
                                      as_size(std::ssize(row.text)), as_size(max_line_bytes)));
  }

  bool read_cells(Row& row) {
    CsvRow csv(dialect_);
    for (std::size_t at = start_; at < text_.size() && at - start_ <= max_line_bytes;) {
      const std::string_view line = line_at(at);
      if (at > start_) searched_to_ = at;
      if (std::ssize(line) > max_line_bytes || !csv.add(line)) break;
      if (csv.ended()) {
        row.text = text_.substr(start_, at + line.size() - start_);
        row.cells = csv.take_cells();
        return true;
      }
      if (at < searched_to_) break;
      at += line.size() + 1;
    }
    return false;
  }

  // The name is the first word, unless more of them name an image.
  void split_after_name(Row& row) const {
    const std::string_view line = trimmed(row.text);
    const auto word_end = [&](std::size_t from) {
      return std::min(line.find_first_of(" \t", line.find_first_not_of(" \t", from)), line.size());
    };
    const auto split = [&](std::string_view name, std::size_t end) {
      row.cells = {std::string(name), std::string(trimmed(line.substr(end)))};
    };
    const std::size_t quote = line.starts_with('"') ? line.find('"', 1) : std::string_view::npos;
    if (quote != std::string_view::npos) return split(line.substr(1, quote - 1), quote + 1);

    std::size_t end = word_end(0);
    split(line.substr(0, end), end);
    if (row.cells[0] == "#" || is_image_name(row.cells[0])) return;
    bool found = images_.find(row.cells[0]).has_value();
    for (std::size_t spaces = 1; end < line.size(); ++spaces) {
      end = word_end(end);
      const std::string_view name = line.substr(0, end);
      const bool is_whole = is_image_name(name);
      if (!is_whole && spaces > images_.most_spaces()) continue;
      const auto match = images_.find(name);
      const bool fits = match && match->other_folder.empty();
      row.two_names = !is_whole && (row.two_names || (fits && found));
      if (fits || (is_whole && !found)) split(name, end);
      found = found || fits;
      if (is_whole) return;
    }
  }

  std::string_view text_;
  Dialect dialect_;
  const ImageNames& images_;
  std::size_t start_ = 0;
  std::int64_t line_ = 1;

  // How far the end of a quote has been sought. No line before it starts another such search.
  std::size_t searched_to_ = 0;
};

}  // namespace

void for_each_row(std::string_view text, const Dialect& dialect, const ImageNames& images,
                  const std::function<void(const Row&)>& visit) {
  for (RowReader reader(text, dialect, images); !reader.at_end();) {
    const Row row = reader.next();
    if (!std::ranges::all_of(row.cells, &std::string::empty)) visit(row);
  }
}

std::vector<std::string> literal_cells(std::string_view line, char separator) {
  CsvRow csv({.separator = separator, .quoted = false});
  csv.add(line);
  return csv.take_cells();
}

void refuse_line(std::int64_t line, std::string_view reason) {
  throw Error(fmt::format("line {}: {}", with_commas(line), reason));
}

}  // namespace headrace::recordtool

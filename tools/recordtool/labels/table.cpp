#include "recordtool/labels/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>
#include <span>
#include <string>

#include "lib/base/text.hpp"
#include "recordtool/labels/survey.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/text_file.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

// The surest first.
constexpr auto name_headings = std::to_array<std::string_view>(
    {"filename", "file", "filepath", "path", "imagepath", "imagefile", "imagename", "imgpath",
     "imgname", "fname", "image", "img", "imageid", "name", "id"});

constexpr auto label_headings = std::to_array<std::string_view>(
    {"label", "labels", "text", "transcription", "transcript", "groundtruth", "gt", "caption",
     "words", "class", "classname", "category", "target"});

// As in "filename" for "File_Name".
std::string plain_heading(std::string_view cell) {
  std::string heading = lower_case(composed(cell));
  std::erase_if(heading, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
  return heading;
}

bool is_among(std::string_view cell, std::span<const std::string_view> headings) {
  return std::ranges::find(headings, plain_heading(cell)) != headings.end();
}

std::optional<std::size_t> column_headed(const Row& row, std::string_view heading) {
  const auto found = std::ranges::find(row.cells, plain_heading(heading), plain_heading);
  if (heading.empty() || found == row.cells.end()) return std::nullopt;
  return found - row.cells.begin();
}

std::optional<std::size_t> column_numbered(std::string_view flag) {
  std::uint16_t number = 0;
  const auto [end, failure] = std::from_chars(flag.data(), flag.data() + flag.size(), number);
  if (failure != std::errc() || end != flag.data() + flag.size() || number == 0) return {};
  return number - 1;
}

template <class Columns>
std::string column_list(const Columns& columns) {
  std::string list;
  std::size_t left = columns.size();
  for (const std::size_t column : columns) {
    list += std::to_string(column + 1) + (--left == 0 ? "" : left == 1 ? " and " : ", ");
  }
  return list;
}

class TableFinder {
 public:
  TableFinder(std::string_view text, const ImageNames& images, const LabelFormat& format)
      : text_(text),
        images_(images),
        format_(format),
        survey_(survey_labels(text, images, format)) {
    table_.dialect = survey_.dialect;
  }

  Table find() {
    table_.name_column = name_column();
    find_header();
    find_width();
    table_.label_column = label_column();
    if (table_.label_column == table_.name_column) {
      refuse_line(first_entry_.line,
                  fmt::format("column {} has the images' names, so it cannot have the labels. "
                              "Give --label-column.",
                              table_.name_column + 1));
    }
    table_.width = std::max(table_.width, table_.label_column + 1);
    if (table_.dialect.quoted && !table_.dialect.is_list() && !format_.quoted) check_quotes();
    return table_;
  }

 private:
  std::size_t column_by_flag(std::string_view flag, const std::string& value) const {
    if (const auto column = column_numbered(value)) return *column;
    for (const Row& row : survey_.top) {
      if (row.line > survey_.first_match) break;
      if (const auto column = column_headed(row, value)) return *column;
    }
    const Row& shown = table_.header ? *table_.header : survey_.top.front();
    refuse_line(shown.line, fmt::format("{} {} is neither a number from 1 nor one of {}.", flag,
                                        in_quotes(value), quoted_list(shown.cells)));
  }

  std::size_t name_column() const {
    if (!format_.name_column.empty()) return column_by_flag("--name-column", format_.name_column);
    const std::int64_t best_score = survey_.best_score();
    std::vector<std::size_t> best;
    for (std::size_t column = 0; column < survey_.scores.size(); ++column) {
      if (survey_.scores[column] == best_score) best.push_back(column);
    }
    if (best.size() == 1) return best[0];
    for (const std::string_view heading : name_headings) {
      for (const Row& row : survey_.top) {
        if (row.line >= survey_.first_match) break;
        const auto column = column_headed(row, heading);
        if (column && std::ranges::binary_search(best, *column)) return *column;
      }
    }
    refuse_line(survey_.first_match,
                fmt::format("columns {} each name images. Say which is meant with --name-column.",
                            column_list(best)));
  }

  bool is_usual_header(const Row& row) const {
    const std::string_view name = row.cell(table_.name_column);
    if (is_image_name(name)) return false;
    const auto is_asked_for = [&](const std::string& flag) {
      return !column_numbered(flag) && column_headed(row, flag);
    };
    if (is_asked_for(format_.name_column) || is_asked_for(format_.label_column)) return true;
    const auto heads_labels = [](const std::string& cell) {
      return is_among(cell, label_headings);
    };
    return is_among(name, name_headings) &&
           (!images_.find(name) || std::ranges::any_of(row.cells, heads_labels));
  }

  static bool is_title(const Row& row) {
    return std::ssize(row.cells) - std::ranges::count(row.cells, "") < 2;
  }

  // An entry whose image is missing must not pass for a title.
  bool looks_like_entry(const Row& row) const {
    const std::string_view name = row.cell(table_.name_column);
    if (is_image_name(name) || images_.find(name)) return true;
    return !survey_.has_extensions && !is_title(row) && !row.text.starts_with('#') &&
           name.find_first_of("0123456789") != std::string_view::npos;
  }

  void find_header() {
    std::span<const Row> above;
    bool usual = false;
    bool in_body = false;
    for (std::size_t i = 0; i < survey_.top.size() && !usual; ++i) {
      const Row& row = survey_.top[i];
      usual = is_usual_header(row);
      const std::string_view name = row.cell(table_.name_column);
      if (!usual && (is_image_name(name) || images_.find(name))) break;
      in_body = in_body || looks_like_entry(row);
      if (usual || !in_body) above = std::span(survey_.top).first(i + 1);
    }
    if (above.empty()) return;
    const Row& last = above.back();
    table_.first_line = last.line + 1;
    if (usual || (!is_title(last) && !last.text.starts_with('#'))) table_.header = last;
    for (const Row& row : above.first(above.size() - (usual ? 1 : 0))) {
      const bool for_programs = row.text.starts_with('#') || row.text.starts_with("sep=");
      if (!for_programs) table_.passed_over.push_back(row);
    }
  }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for_each_row(text_, table_.dialect, images_, [&](const Row& row) {
      if (table_.is_entry(row, images_) && images_.find(row.cell(table_.name_column))) visit(row);
    });
  }

  // Spreadsheets make all rows as wide as the widest, so one that is wider was typed.
  void find_width() {
    std::size_t narrowest = SIZE_MAX;
    bool all_end_empty = true;
    for_each_entry([&](const Row& row) {
      if (row.cells.size() < 2) return;
      if (first_entry_.line == 0) first_entry_ = row;
      narrowest = std::min(narrowest, row.cells.size());
      all_end_empty = all_end_empty && row.cells.back().empty();
      for (std::size_t column = 0; column < row.cells.size(); ++column) {
        if (!row.cells[column].empty()) filled_.insert(column);
      }
    });
    if (first_entry_.line == 0) {
      refuse_line(survey_.first_match,
                  fmt::format("it names an image, but no entry in column {} does. Check "
                              "--name-column.",
                              table_.name_column + 1));
    }
    table_.width = table_.header ? table_.header->cells.size() : narrowest;
    if (all_end_empty) table_.width = std::max(table_.width, narrowest);
  }

  std::size_t label_column() const {
    if (!format_.label_column.empty()) {
      return column_by_flag("--label-column", format_.label_column);
    }
    std::vector<std::size_t> headed;
    std::vector<std::size_t> others;
    for (std::size_t column = 0; column < table_.width; ++column) {
      if (column == table_.name_column) continue;
      const std::string_view heading = table_.header ? table_.header->cell(column) : "";
      if (is_among(heading, label_headings)) headed.push_back(column);
      const bool numbers_rows = table_.header && column == 0 && heading.empty();  // As pandas does.
      if (filled_.contains(column) && !numbers_rows) others.push_back(column);
    }
    const std::vector<std::size_t>& columns = headed.empty() ? others : headed;
    if (columns.size() == 1) return columns[0];
    if (columns.empty()) refuse_line(first_entry_.line, "no column has a label.");
    refuse_line(first_entry_.line,
                fmt::format("the label could be in any of columns {} of {}. Say which with "
                            "--label-column, or put a label that holds {} in quotes.",
                            column_list(columns), in_quotes(first_entry_.text, 80),
                            separator_name(table_.dialect.separator)));
  }

  [[noreturn]] static void refuse_quotes(std::int64_t line, std::string_view doubt) {
    refuse_line(line, fmt::format("{}. Give --quotes keep if quotes are part of the labels, or "
                                  "--quotes strip if they enclose cells.",
                                  doubt));
  }

  // A quotation that runs over two labels is also valid CSV, for one label of two lines.
  void check_swallowed_lines(const Row& row) const {
    const std::size_t line_end = row.text.find('\n');
    if (line_end == std::string_view::npos) return;
    const Dialect literal{.separator = table_.dialect.separator, .quoted = false};
    for_each_row(row.text.substr(line_end), literal, images_, [&](const Row& inner) {
      const std::string_view name = inner.cell(table_.name_column);
      if (inner.cells.size() < 2 || !images_.find(name)) return;
      refuse_quotes(row.line, fmt::format("a quote opens here, and takes in the line for {}",
                                          in_quotes(name)));
    });
  }

  // Between tabs, a program that quotes does so for every cell or for those that need it.
  bool is_quoted_needlessly(const Row& row) const {
    const std::string_view label = row.cell(table_.label_column);
    if (label.empty() || label.find_first_of(",\"\t\n") != std::string_view::npos) return false;
    const Row literal{.cells = literal_cells(row.text, '\t')};
    return literal.cell(table_.name_column) == row.cell(table_.name_column) &&
           literal.cell(table_.label_column) == fmt::format("\"{}\"", label);
  }

  void check_quotes() const {
    if (text_.find('"') == std::string_view::npos) return;
    bool quotes_are_sure =
        table_.dialect.separator != '\t' || (table_.header && table_.header->text.starts_with('"'));
    std::int64_t needless = 0;
    for_each_row(text_, table_.dialect, images_, [&](const Row& row) {
      check_swallowed_lines(row);
      if (quotes_are_sure || row.misquoted) return;
      quotes_are_sure = row.cell(table_.label_column).find('"') != std::string_view::npos;
      if (needless == 0 && is_quoted_needlessly(row)) needless = row.line;
    });
    if (needless > 0 && !quotes_are_sure) refuse_quotes(needless, "the label is in quotes");
  }

  std::string_view text_;
  const ImageNames& images_;
  const LabelFormat& format_;
  Survey survey_;
  Table table_;
  Row first_entry_;
  std::set<std::size_t> filled_;  // The columns in which any entry has something.
};

}  // namespace

bool Table::is_entry(const Row& row, const ImageNames& images) const {
  if (row.line < first_line || (header && row.cells == header->cells)) return false;
  const std::string_view name = row.cell(name_column);
  return !trimmed(row.text).starts_with('#') || is_image_name(name) || images.find(name);
}

Table find_table(std::string_view text, const ImageNames& images, const LabelFormat& format) {
  return TableFinder(text, images, format).find();
}

}  // namespace headrace::recordtool

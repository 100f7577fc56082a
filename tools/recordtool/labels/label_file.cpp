#include "recordtool/labels/label_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/labels/survey.hpp"
#include "recordtool/labels/table.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/text_file.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

struct IamEntry {
  bool well_segmented = true;
  std::string text{};
};

// What follows the name in lines.txt is "ok 154 19 408 746 1661 89 A|MOVE|to". words.txt has a tag
// for the last number, and sentences.txt has one more number before the "ok".
std::optional<IamEntry> read_iam_fields(std::string_view rest) {
  const auto take_word = [&] {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
    rest = trimmed(rest.substr(word.size()));
    return word;
  };
  const auto is_number = [](std::string_view word) {
    return !word.empty() && word.find_first_not_of("-0123456789") == std::string_view::npos;
  };
  std::string_view verdict = take_word();
  if (is_number(verdict)) verdict = take_word();
  if (verdict != "ok" && verdict != "err") return std::nullopt;
  for (int i = 0; i < 5; ++i) {
    if (!is_number(take_word())) return std::nullopt;
  }
  if (take_word().empty()) return std::nullopt;
  std::string text(rest);
  std::ranges::replace(text, '|', ' ');
  return IamEntry{verdict == "ok", std::string(trimmed(text))};
}

class LabelReader {
 public:
  LabelReader(std::string_view text, const ImageNames& images, const LabelFormat& format)
      : text_(text),
        images_(images),
        table_(find_table(text, images, format)),
        lines_(images.paths().size()) {
    file_.labels.resize(images.paths().size());
  }

  LabelFile read() && {
    for (const Row& row : table_.passed_over) {
      warn(row.line, fmt::format("{} is taken for a title or a header", in_quotes(row.text, 80)));
    }
    for_each_entry([&](const Row& row) { look_over(row); });
    for_each_entry([&](const Row& row) { add(row); });
    for (auto& [image, reason] : disputes_) {
      file_.labels[image].clear();
      file_.disputes.push_back({image, std::move(reason)});
    }
    for (const auto& [remark, lines] : remarks_) {
      const std::string more = fmt::format(" (and in {})", counted(lines.count - 1, "more line"));
      warn(lines.first, remark + (lines.count > 1 ? more : ""));
    }
    file_.kind = kind();
    return std::move(file_);
  }

 private:
  struct Lines {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for_each_row(text_, table_.dialect, images_, [&](const Row& row) {
      if (table_.is_entry(row, images_)) visit(row);
    });
  }

  std::string kind() const {
    if (is_iam()) return "an IAM list";
    if (table_.dialect.is_list()) return "a list of names and labels";
    return fmt::format("a table with {}, names in column {} and labels in column {}",
                       separator_name(table_.dialect.separator), table_.name_column + 1,
                       table_.label_column + 1);
  }

  bool is_iam() const { return iam_lead_ > 0; }

  void warn(std::int64_t line, std::string_view warning) {
    file_.warnings.push_back(fmt::format("line {}: {}", with_commas(line), warning));
  }

  // For what may hold of thousands of lines.
  void remark(const Row& row, const std::string& remark) {
    ++remarks_.try_emplace(remark, Lines{.first = row.line}).first->second.count;
  }

  void look_over(const Row& row) {
    const auto match = images_.find(row.cell(table_.name_column));
    if (!match) return;
    names_this_folder_ = names_this_folder_ || match->other_folder.empty();
    if (table_.dialect.is_list()) iam_lead_ += read_iam_fields(row.cell(1)) ? 2 : -1;
  }

  void add(const Row& row) {
    const std::string_view name = row.cell(table_.name_column);
    const auto match = images_.find(name);
    // Beside train/1.png, test/1.png is not another name for the same image.
    if (!match || (names_this_folder_ && !match->other_folder.empty())) {
      file_.strays.push_back({row.line, std::string(name)});
      return;
    }
    if (row.two_names) {
      refuse_line(row.line, fmt::format("the name could be {}, or fewer of its words. Give its "
                                        "extension, or put it in quotes.",
                                        in_quotes(name)));
    }
    if (match->rival) {
      refuse_line(row.line, fmt::format("{} could be {} or {}. Give more of its path, or convert "
                                        "a folder that has only one of them.",
                                        in_quotes(name), in_quotes(images_.paths()[match->image]),
                                        in_quotes(images_.paths()[*match->rival])));
    }
    if (!match->other_folder.empty()) {
      remark(row,
             fmt::format("{} is taken to mean the input folder", in_quotes(match->other_folder)));
    }
    assign(match->image, composed(label_of(row)), row);
  }

  void assign(std::size_t image, std::string label, const Row& row) {
    if (label.empty()) return;
    if (lines_[image] == 0) {
      lines_[image] = row.line;
      file_.labels[image] = std::move(label);
    } else if (label == file_.labels[image]) {
      warn(row.line, fmt::format("{} has the same label in line {}, and makes one record",
                                 in_quotes(images_.paths()[image]), with_commas(lines_[image])));
    } else {
      disputes_.try_emplace(
          image, fmt::format("it is listed twice: as {} in line {}, and as {} in line {}.",
                             in_quotes(file_.labels[image], 60), with_commas(lines_[image]),
                             in_quotes(label, 60), with_commas(row.line)));
    }
  }

  std::string label_of(const Row& row) {
    if (is_iam()) return iam_label(row);
    std::string label(row.cell(table_.label_column));
    if (row.cells.size() > table_.width) label = overflowing_label(row);
    if (row.misquoted && label.starts_with('"')) {
      remark(row, "the quotes do not enclose the cell, so they are kept in the label");
    }
    if (table_.dialect.is_list() && label.find('\t') != std::string::npos) {
      remark(row, "the label holds a tab. If that separates columns, give --separator tab");
    }
    return label;
  }

  std::string iam_label(const Row& row) {
    std::optional<IamEntry> entry = read_iam_fields(row.cell(1));
    if (!entry) refuse_line(row.line, "it lacks some of the nine fields of IAM's other lines.");
    if (!entry->well_segmented) remark(row, "it is marked \"err\", and is kept");
    return std::move(entry->text);
  }

  // Somebody typed x.png,Yes, please. In the last column, that can mean only one thing.
  std::string overflowing_label(const Row& row) {
    const char separator = table_.dialect.separator;
    const std::size_t column = table_.label_column;
    std::size_t start = 0;
    for (std::size_t i = 0; i < column; ++i) start = row.text.find(separator, start) + 1;
    const std::vector<std::string> before = literal_cells(row.text.substr(0, start), separator);
    const bool plain_so_far =
        before.size() > column &&
        std::ranges::equal(std::span(before).first(column), std::span(row.cells).first(column));
    if (column + 1 == table_.width && plain_so_far) {
      const std::string_view rest = trimmed(row.text.substr(start));
      if (rest != row.cells[column]) {
        remark(row, fmt::format("there are more {} than columns, so the rest of the line is the "
                                "label",
                                separator_name(separator)));
      }
      return std::string(rest);
    }
    if (std::ranges::all_of(std::span(row.cells).subspan(table_.width), &std::string::empty)) {
      return row.cells[column];
    }
    refuse_line(row.line, fmt::format("it has {} cells, and the table has {}. Put a cell that "
                                      "holds {} in quotes.",
                                      row.cells.size(), table_.width, separator_name(separator)));
  }

  std::string_view text_;
  const ImageNames& images_;
  Table table_;
  LabelFile file_;
  std::vector<std::int64_t> lines_;  // That gave each image its label, or 0.
  std::map<std::size_t, std::string> disputes_;
  std::map<std::string, Lines> remarks_;
  std::int64_t iam_lead_ = 0;  // Above 0 if over a third of the entries have IAM's fields.
  bool names_this_folder_ = false;
};

}  // namespace

LabelFile parse_label_file(std::string_view bytes, const ImageNames& images,
                           const LabelFormat& format, const std::string& encoding) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw Error("it is a workbook or an archive. Save the sheet as CSV in UTF-8.");
  }
  const std::string text = decode_text(bytes, encoding);
  return LabelReader(text, images, format).read();
}

}  // namespace headrace::recordtool

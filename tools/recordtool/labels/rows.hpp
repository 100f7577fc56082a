#pragma once

// Cuts a label file's text into rows of cells.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "recordtool/labels/image_names.hpp"

namespace headrace::recordtool {

constexpr std::int64_t max_line_bytes = 1'000'000;

struct Dialect {
  /// A space stands for a list: a name, any blanks, and the rest of the line as it is.
  char separator = ',';
  bool quoted = true;  ///< Whether quotes enclose cells, as in CSV, or are text like any other.

  bool is_list() const { return separator == ' '; }
};

struct Row {
  std::int64_t line = 0;             ///< Its first, counted from 1.
  std::string_view text{};           ///< As the file has it.
  std::vector<std::string> cells{};  ///< Without blanks at their ends.
  bool misquoted = false;            ///< Its quotes break CSV's rules, so they are kept as text.
  bool two_names = false;            ///< In a list: more words than the first cell's fit too.

  /// Empty past the last.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

/// Visits each row that holds anything, in time linear in `text`, which comes from decode_text().
/// `images` tell where a name with spaces ends. Throws Error at a row past max_line_bytes.
void for_each_row(std::string_view text, const Dialect& dialect, const ImageNames& images,
                  const std::function<void(const Row&)>& visit);

/// The cells of one line, with quotes as text.
std::vector<std::string> literal_cells(std::string_view line, char separator);

/// Throws Error, as in "line 7: reason".
[[noreturn]] void refuse_line(std::int64_t line, std::string_view reason);

}  // namespace headrace::recordtool

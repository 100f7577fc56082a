#pragma once

// Finds a label file's header, and the columns of its names and labels.

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "recordtool/labels/format.hpp"
#include "recordtool/labels/rows.hpp"

namespace headrace::recordtool {

struct Table {
  Dialect dialect{};
  std::size_t name_column = 0;
  std::size_t label_column = 1;
  std::size_t width = 2;  ///< A row with more cells has separators in its text.

  std::optional<Row> header{};
  std::int64_t first_line = 1;  ///< Of the rows below the header.

  /// The rows above that, but for comments and a header in the usual words.
  std::vector<Row> passed_over{};

  /// Whether it is in the table's body, and not a comment or the header again.
  bool is_entry(const Row& row, const ImageNames& images) const;
};

/// Throws Error, naming a line and a flag, where two readings fit the images.
Table find_table(std::string_view text, const ImageNames& images, const LabelFormat& format);

}  // namespace headrace::recordtool

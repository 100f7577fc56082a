#pragma once

// Finds how a label file is cut into cells, by trying each way against the images.

#include <cstdint>
#include <string_view>
#include <vector>

#include "recordtool/labels/format.hpp"
#include "recordtool/labels/rows.hpp"

namespace headrace::recordtool {

/// How well one dialect fits the images.
struct Survey {
  Dialect dialect{};

  /// For each column, 1 for each image that it names, or 2 if it gives the extension too.
  std::vector<std::int64_t> scores{};

  std::vector<Row> top{};        ///< The first rows, among which is any header.
  std::int64_t first_match = 0;  ///< The first line that names an image.
  bool has_extensions = false;   ///< Whether any name of an image has one.
  bool misquoted = false;

  std::int64_t best_score() const;
};

/// Of the dialect that fits best. Throws Error if none fits, or two fit equally.
Survey survey_labels(std::string_view text, const ImageNames& images, const LabelFormat& format);

/// As in "commas".
std::string_view separator_name(char separator);

}  // namespace headrace::recordtool

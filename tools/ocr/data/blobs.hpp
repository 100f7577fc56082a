#pragma once

// An image's solid ink as connected pieces, with the skew taken out.

#include <array>
#include <cstdint>
#include <vector>

#include "ocr/data/cutout.hpp"

namespace headrace::ocr {

/// Ink in one row of pixels.
struct InkRun {
  int y = 0;
  int first = 0;
  int end = 0;
  int level_y = 0;  ///< Its row if the text were level.
  int blob = 0;

  int length() const { return end - first; }
};

/// Runs that touch, as those of a letter do.
struct Blob {
  int top = INT32_MAX;  ///< Both in level rows.
  int bottom = 0;
  bool cut = false;  ///< By the image's top or bottom.

  int height() const { return bottom + 1 - top; }
  int middle() const { return (top + bottom) / 2; }
  bool spans(int first, int last) const { return top <= first && bottom >= last; }
};

struct Blobs {
  explicit Blobs(const Cutout& image);

  /// The ink in each level row, of the runs that `chosen` accepts.
  std::vector<double> profile(const auto& chosen) const {
    std::vector<double> rows(level_rows);
    for (const InkRun& run : runs) rows[run.level_y] += chosen(run) ? run.length() : 0;
    return rows;
  }

  std::array<std::uint8_t, 256> ink;  ///< Of each grey level.
  std::vector<InkRun> runs;           ///< Row by row, from the left.
  std::vector<Blob> blobs;
  int top_ink = 0;  ///< Pixels of it in the first row.
  int bottom_ink = 0;
  int most_runs = 0;   ///< In one row.
  int rise = 0;        ///< How far the text rises or falls over the image's width.
  int level_rows = 0;  ///< The image's height and that.
};

}  // namespace headrace::ocr

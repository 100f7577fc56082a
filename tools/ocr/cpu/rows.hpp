#pragma once

#include <cstddef>
#include <vector>

#include "ocr/cpu/matrix.hpp"

namespace headrace::ocr::cpu {

/// Where the frames of some lines lie. Every matrix has a row for each frame, line after line, with
/// a gap, a row of zeros, before and after each line. Padding therefore costs nothing, and each
/// direction finds its zero state where a line starts. Direction 0 is forward and 1 is backward.
class Rows {
 public:
  Rows() = default;

  /// The lines are sorted longest first, so those still running at any step are a prefix.
  explicit Rows(std::vector<std::size_t> frame_counts);

  std::size_t count() const { return count_; }
  std::size_t lines() const { return frame_counts_.size(); }
  std::size_t longest() const { return lines() == 0 ? 0 : frame_counts_.front(); }
  std::size_t running_at(std::size_t step) const;

  /// The row of a line at one time step, and those of the steps around it, which may be gaps.
  struct Around {
    std::size_t previous;
    std::size_t current;
    std::size_t next;
  };

  Around at(std::size_t line, std::size_t step, std::size_t direction) const {
    if (direction == 0) {
      const std::size_t row = first_rows_[line] + step;
      return {row - 1, row, row + 1};
    }
    const std::size_t row = first_rows_[line] + frame_counts_[line] - 1 - step;
    return {row + 1, row, row - 1};
  }

  View of_line(View matrix, std::size_t line) const {
    return matrix.row_range(first_rows_[line], frame_counts_[line]);
  }

  /// Calls visit(row) for all rows but the gaps.
  template <typename Visit>
  void for_each_frame(const Visit& visit) const {
    for (std::size_t line = 0; line < lines(); ++line) {
      for (std::size_t frame = 0; frame < frame_counts_[line]; ++frame) {
        visit(first_rows_[line] + frame);
      }
    }
  }

  /// Gives the matrix these rows, and clears its gaps.
  void shape(Matrix& matrix, std::size_t columns) const;

 private:
  std::vector<std::size_t> frame_counts_;
  std::vector<std::size_t> first_rows_;
  std::size_t count_ = 1;
};

}  // namespace headrace::ocr::cpu

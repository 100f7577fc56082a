#pragma once

// LSTM cells, run over all the frames of some lines and back. Each remembers what its backward pass
// needs, and keeps its memory from batch to batch. The Rows must be the same in both passes, and
// all the matrices that they are given must have clear gaps.

#include <vector>

#include "ocr/cpu/kernels.hpp"
#include "ocr/cpu/matrix.hpp"
#include "ocr/cpu/rows.hpp"
#include "ocr/model/network.hpp"

namespace headrace::ocr::cpu {

/// What both kinds of cell are made of.
class CellRun {
 public:
  /// `weights` is in the Layout, and must outlive the cell.
  CellRun(const CellBlocks& blocks, const float* weights);

  /// After a backward pass, makes `to` the gradient by the columns of [x, h] from `first` on, plus
  /// what it held if `keep`.
  void input_gradient(std::size_t first, View to, bool keep) const;

 protected:
  void shape(const Rows& rows);
  CellStep step_at(std::size_t row, const float* previous_cell) const {
    return {hidden_, gates_[row], cells_[row], previous_cell};
  }
  void write_gradient(float* gradient) const;

  Block block_;
  ConstView weights_;
  std::size_t inputs_;
  std::size_t hidden_;
  Matrix joined_;  // The rows [x, h, 1], so that one product serves all of the cell's weights.
  Matrix gates_;
  Matrix cells_;
};

/// A cell whose h and c come from the step before.
class TimeCell : public CellRun {
 public:
  TimeCell(const CellBlocks& blocks, const float* weights, std::size_t direction);

  void forward(const Rows& rows, ConstView inputs, View outputs);

  /// Writes its part of `gradient`, which is in the Layout, and spoils `by_outputs`.
  void backward(const Rows& rows, Matrix& by_outputs, float* gradient);

 private:
  std::size_t direction_;
  PackedFactor stepwise_weights_;
  std::vector<RowProduct> products_;
  Matrix cell_gradients_;
};

/// A cell that is given its h and c for each frame, and so takes all frames at once.
class DepthCell : public CellRun {
 public:
  using CellRun::CellRun;

  void forward(const Rows& rows, ConstView inputs, ConstView hidden, ConstView starts,
               View outputs);

  /// Writes its part of `gradient`, and replaces `starts` by the gradient by them.
  void backward(const Rows& rows, ConstView by_outputs, View starts, float* gradient);
};

}  // namespace headrace::ocr::cpu

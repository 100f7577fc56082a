#include "ocr/cpu/cells.hpp"

#include <algorithm>

namespace headrace::ocr::cpu {
namespace {

/// A step jumps from line to line, which is more streams than the CPU can follow by itself.
void prefetch_row(ConstView matrix, std::size_t row) {
  for (std::size_t column = 0; column < matrix.columns; column += line_floats) {
    __builtin_prefetch(matrix[row] + column);
  }
}

}  // namespace

CellRun::CellRun(const CellBlocks& blocks, const float* weights)
    : block_(blocks.whole()),
      weights_(view_of(weights, block_)),
      inputs_(blocks.input.rows),
      hidden_(blocks.recurrent.rows) {}

void CellRun::input_gradient(std::size_t first, View to, bool keep) const {
  multiply({gates_}, transposed(weights_.row_range(first, to.columns)), to, keep);
}

void CellRun::shape(const Rows& rows) {
  rows.shape(joined_, weights_.rows);
  rows.shape(gates_, 4 * hidden_);
  rows.shape(cells_, hidden_);
}

void CellRun::write_gradient(float* gradient) const {
  multiply(transposed(joined_), {gates_}, view_of(gradient, block_));
}

TimeCell::TimeCell(const CellBlocks& blocks, const float* weights, std::size_t direction)
    : CellRun(blocks, weights), direction_(direction) {}

void TimeCell::forward(const Rows& rows, ConstView inputs, View outputs) {
  shape(rows);
  // The inputs' share of z is one large product, unless they are so few that writing its result to
  // memory, and reading it back, would cost more than to take them along at each step.
  const std::size_t ahead = 2 * inputs_ <= hidden_ ? 0 : inputs_;
  if (ahead > 0) multiply({inputs}, {weights_.row_range(0, ahead)}, gates_);
  stepwise_weights_.pack({weights_.row_range(ahead, weights_.rows - ahead)});

  for (std::size_t step = 0; step < rows.longest(); ++step) {
    products_.resize(rows.running_at(step));
    for (std::size_t line = 0; line < products_.size(); ++line) {
      const Rows::Around row = rows.at(line, step, direction_);
      float* end = std::copy_n(inputs[row.current], inputs_, joined_[row.current]);
      *std::copy_n(outputs[row.previous], hidden_, end) = 1;
      products_[line] = {joined_[row.current] + ahead, gates_[row.current]};
    }
    stepwise_weights_.multiply(products_, ahead > 0);
    for (std::size_t line = 0; line < products_.size(); ++line) {
      const Rows::Around row = rows.at(line, step, direction_);
      for (const ConstView matrix : {inputs, ConstView(joined_)}) prefetch_row(matrix, row.next);
      cell_forward(step_at(row.current, cells_[row.previous]), outputs[row.current]);
    }
  }
}

void TimeCell::backward(const Rows& rows, Matrix& by_outputs, float* gradient) {
  stepwise_weights_.pack(transposed(weights_.row_range(inputs_, hidden_)));
  cell_gradients_.reshape(rows.lines(), hidden_);
  std::fill_n(cell_gradients_.data, rows.lines() * cell_gradients_.stride, 0.0F);

  // The gaps in gates_ are zero, so nothing flows back from beyond a line's end.
  for (std::size_t step = rows.longest(); step-- > 0;) {
    products_.resize(rows.running_at(step));
    for (std::size_t line = 0; line < products_.size(); ++line) {
      const Rows::Around row = rows.at(line, step, direction_);
      products_[line] = {gates_[row.next], by_outputs[row.current]};
    }
    stepwise_weights_.multiply(products_, true);
    for (std::size_t line = 0; line < products_.size(); ++line) {
      const Rows::Around row = rows.at(line, step, direction_);
      if (step > 0) {
        prefetch_row(gates_, row.previous);
        prefetch_row(cells_, rows.at(line, step - 1, direction_).previous);
      }
      cell_backward(step_at(row.current, cells_[row.previous]), by_outputs[row.current],
                    cell_gradients_[line]);
    }
  }
  write_gradient(gradient);
}

void DepthCell::forward(const Rows& rows, ConstView inputs, ConstView hidden, ConstView starts,
                        View outputs) {
  shape(rows);
  rows.for_each_frame([&](std::size_t row) {
    float* end = std::copy_n(inputs[row], inputs_, joined_[row]);
    *std::copy_n(hidden[row], hidden_, end) = 1;
  });
  multiply({joined_}, {weights_}, gates_);
  rows.for_each_frame(
      [&](std::size_t row) { cell_forward(step_at(row, starts[row]), outputs[row]); });
}

void DepthCell::backward(const Rows& rows, ConstView by_outputs, View starts, float* gradient) {
  std::vector<float> by_start(hidden_);
  rows.for_each_frame([&](std::size_t row) {
    std::ranges::fill(by_start, 0.0F);
    cell_backward(step_at(row, starts[row]), by_outputs[row], by_start.data());
    std::ranges::copy(by_start, starts[row]);
  });
  write_gradient(gradient);
}

}  // namespace headrace::ocr::cpu

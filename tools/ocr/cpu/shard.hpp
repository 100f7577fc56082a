#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "ocr/cpu/kernels.hpp"
#include "ocr/cpu/matrix.hpp"
#include "ocr/network.hpp"

namespace headrace::ocr::cpu {

struct Line {
  std::size_t place = 0;  ///< In the batch as given.
  ConstView frames{};     ///< Without padding.
  std::span<const std::int64_t> label{};
};

struct Dropout {
  float share = 0;
  std::uint64_t key = 0;
};

/// Some lines of a batch on their way through the network and back. Direction 0 is forward and 1 is
/// backward. Within one stage, calls for different directions or lines may run at the same time.
///
/// Every matrix has a row for each frame, line after line, with a row of zeros before and after
/// each line. Padding therefore costs nothing, each direction finds its zero state where a line
/// starts, and "the step before" is the same matrix moved by one row.
class Shard {
 public:
  /// `layout` and `weights` must outlive the shard.
  Shard(const Layout& layout, const float* weights);

  /// Copies the frames. `lines` are sorted longest first, so those still running are a prefix.
  void load(std::vector<Line> lines, Dropout dropout);
  const std::vector<Line>& lines() const { return lines_; }

  /// Bottom layer first.
  void forward(std::size_t layer, std::size_t direction);

  /// Runs the output layer on one line. Before backward(), replace the scores by their gradient.
  View scores(std::size_t line);

  /// Top layer first. Together the calls write all of `gradient`, which is in the Layout.
  void backward(std::size_t layer, std::size_t direction, float* gradient);

 private:
  /// What one direction of one layer remembers.
  struct Pass {
    Matrix gates;
    Matrix cells;
    Matrix hidden;
  };

  /// What one direction needs only during a call.
  struct Scratch {
    PackedFactor recurrent;
    Matrix from_above;
    Matrix cell_gradients;
    std::vector<const float*> rows;
  };

  /// The row of a line at one time step, and those of the steps around it.
  struct Rows {
    std::size_t previous;
    std::size_t current;
    std::size_t next;
  };

  Rows rows_at(std::size_t line, std::size_t step, std::size_t direction) const;
  std::size_t longest() const { return lines_.empty() ? 0 : lines_.front().frames.rows; }
  std::size_t running_at(std::size_t step) const;
  const CellBlocks& blocks(std::size_t layer, std::size_t direction) const;
  CellStep cell_step(const Pass& pass, const Rows& rows) const;
  void reshape_and_clear_gaps(Matrix& matrix, std::size_t columns) const;
  void apply_dropout(std::size_t layer, std::size_t direction, ConstView from, View to) const;
  void gradient_from_above(std::size_t layer, std::size_t direction, View to) const;
  void output_layer_gradient(std::size_t direction, float* gradient) const;
  void back_through_time(std::size_t layer, std::size_t direction, float* bias_gradient);

  const Layout& layout_;
  const float* weights_;
  std::size_t hidden_;
  std::vector<Line> lines_;
  Dropout dropout_;
  std::vector<std::size_t> first_rows_;
  std::size_t rows_ = 0;
  std::vector<Matrix> inputs_;  // Of each LSTM layer, then of the output layer.
  std::vector<std::array<Pass, 2>> passes_;
  std::array<Scratch, 2> scratch_;
  Matrix scores_;
};

}  // namespace headrace::ocr::cpu

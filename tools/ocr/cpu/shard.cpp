#include "ocr/cpu/shard.hpp"

#include <algorithm>
#include <utility>

#include "gpu/dropout.hpp"

namespace headrace::ocr::cpu {

Shard::Shard(const Layout& layout, const float* weights)
    : layout_(layout),
      weights_(weights),
      hidden_(layout.output.rows / 2),
      inputs_(layout.layers.size() + 1),
      passes_(layout.layers.size()) {}

void Shard::load(std::vector<Line> lines, Dropout dropout) {
  lines_ = std::move(lines);
  dropout_ = dropout;
  first_rows_.clear();
  rows_ = 1;
  for (const Line& line : lines_) {
    first_rows_.push_back(rows_);
    rows_ += line.frames.rows + 1;
  }
  reshape_and_clear_gaps(inputs_.front(), blocks(0, 0).input.rows);
  for (Matrix& input : std::span(inputs_).subspan(1)) reshape_and_clear_gaps(input, 2 * hidden_);
  reshape_and_clear_gaps(scores_, layout_.output.columns);
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    const ConstView& frames = lines_[line].frames;
    std::copy_n(frames.data, frames.rows * frames.columns, inputs_.front()[first_rows_[line]]);
  }
}

void Shard::forward(std::size_t layer, std::size_t direction) {
  const CellBlocks& cell = blocks(layer, direction);
  Pass& pass = passes_[layer][direction];
  Scratch& scratch = scratch_[direction];
  pass.gates.reshape(rows_, 4 * hidden_);
  reshape_and_clear_gaps(pass.cells, hidden_);
  reshape_and_clear_gaps(pass.hidden, hidden_);
  multiply({inputs_[layer]}, {view_of(weights_, cell.input)}, pass.gates);

  scratch.recurrent.pack({view_of(weights_, cell.recurrent)});
  for (std::size_t step = 0; step < longest(); ++step) {
    scratch.rows.resize(running_at(step));
    for (std::size_t line = 0; line < scratch.rows.size(); ++line) {
      scratch.rows[line] = pass.hidden[rows_at(line, step, direction).previous];
    }
    const ConstView recurrent_parts = scratch.recurrent.times(scratch.rows);
    for (std::size_t line = 0; line < scratch.rows.size(); ++line) {
      const Rows rows = rows_at(line, step, direction);
      cell_forward(cell_step(pass, rows), recurrent_parts[line], weights_ + cell.bias.offset,
                   pass.hidden[rows.current]);
    }
  }
  const View output = inputs_[layer + 1].column_range(direction * hidden_, hidden_);
  apply_dropout(layer, direction, pass.hidden, output);
}

View Shard::scores(std::size_t line) {
  const std::size_t frames = lines_[line].frames.rows;
  const View result = scores_.row_range(first_rows_[line], frames);
  if (frames == 0) return result;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    std::copy_n(weights_ + layout_.output_bias.offset, result.columns, result[frame]);
  }
  multiply_add({inputs_.back().row_range(first_rows_[line], frames)},
               {view_of(weights_, layout_.output)}, result);
  return result;
}

void Shard::backward(std::size_t layer, std::size_t direction, float* gradient) {
  const CellBlocks& cell = blocks(layer, direction);
  if (layer + 1 == passes_.size()) output_layer_gradient(direction, gradient);
  Matrix& from_above = scratch_[direction].from_above;
  from_above.reshape(rows_, hidden_);
  gradient_from_above(layer, direction, from_above);
  apply_dropout(layer, direction, from_above, from_above);
  back_through_time(layer, direction, gradient + cell.bias.offset);

  const Pass& pass = passes_[layer][direction];
  multiply(transposed(inputs_[layer]), {pass.gates}, view_of(gradient, cell.input));
  multiply(transposed(pass.hidden.row_range(direction, rows_ - 1)),
           {pass.gates.row_range(1 - direction, rows_ - 1)}, view_of(gradient, cell.recurrent));
}

void Shard::output_layer_gradient(std::size_t direction, float* gradient) const {
  const std::size_t first = direction * hidden_;
  multiply(transposed(inputs_.back().column_range(first, hidden_)), {scores_},
           view_of(gradient, layout_.output).row_range(first, hidden_));
  if (direction != 0) return;
  float* bias = gradient + layout_.output_bias.offset;
  std::fill_n(bias, scores_.columns, 0.0F);
  for (std::size_t row = 0; row < rows_; ++row) add(scores_[row], bias, scores_.columns);
}

void Shard::gradient_from_above(std::size_t layer, std::size_t direction, View to) const {
  const auto own_rows = [&](const Block& block) {
    return transposed(view_of(weights_, block).row_range(direction * hidden_, hidden_));
  };
  if (layer + 1 == passes_.size()) {
    multiply({scores_}, own_rows(layout_.output), to);
    return;
  }
  multiply({passes_[layer + 1][0].gates}, own_rows(blocks(layer + 1, 0).input), to);
  multiply_add({passes_[layer + 1][1].gates}, own_rows(blocks(layer + 1, 1).input), to);
}

void Shard::back_through_time(std::size_t layer, std::size_t direction, float* bias_gradient) {
  const Pass& pass = passes_[layer][direction];
  Scratch& scratch = scratch_[direction];
  scratch.recurrent.pack(transposed(view_of(weights_, blocks(layer, direction).recurrent)));
  scratch.cell_gradients.reshape(lines_.size(), hidden_);
  std::fill_n(scratch.cell_gradients.data, lines_.size() * hidden_, 0.0F);
  std::fill_n(bias_gradient, 4 * hidden_, 0.0F);

  // The gaps in `gates` are products of zero inputs, so nothing flows back from beyond a line's
  // end.
  for (std::size_t step = longest(); step-- > 0;) {
    scratch.rows.resize(running_at(step));
    for (std::size_t line = 0; line < scratch.rows.size(); ++line) {
      scratch.rows[line] = pass.gates[rows_at(line, step, direction).next];
    }
    const ConstView from_next = scratch.recurrent.times(scratch.rows);
    for (std::size_t line = 0; line < scratch.rows.size(); ++line) {
      const Rows rows = rows_at(line, step, direction);
      cell_backward(cell_step(pass, rows), scratch.from_above[rows.current], from_next[line],
                    scratch.cell_gradients[line]);
      add(pass.gates[rows.current], bias_gradient, 4 * hidden_);
    }
  }
}

void Shard::apply_dropout(std::size_t layer, std::size_t direction, ConstView from, View to) const {
  if (dropout_.share == 0 && from.data == to.data) return;
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    Mask mask{.share = dropout_.share,
              .line_key = dropout::line_key(dropout_.key, lines_[line].place, layer)};
    for (std::size_t frame = 0; frame < lines_[line].frames.rows; ++frame) {
      const std::size_t row = first_rows_[line] + frame;
      mask.first_index = (2 * frame + direction) * hidden_;
      if (dropout_.share == 0) {
        std::copy_n(from[row], hidden_, to[row]);
      } else {
        drop_out(mask, from[row], to[row], hidden_);
      }
    }
  }
}

Shard::Rows Shard::rows_at(std::size_t line, std::size_t step, std::size_t direction) const {
  if (direction == 0) {
    const std::size_t row = first_rows_[line] + step;
    return {row - 1, row, row + 1};
  }
  const std::size_t row = first_rows_[line] + lines_[line].frames.rows - 1 - step;
  return {row + 1, row, row - 1};
}

std::size_t Shard::running_at(std::size_t step) const {
  const auto running = [step](const Line& line) { return line.frames.rows > step; };
  return std::ranges::partition_point(lines_, running) - lines_.begin();
}

const CellBlocks& Shard::blocks(std::size_t layer, std::size_t direction) const {
  return direction == 0 ? layout_.layers[layer].forward : layout_.layers[layer].backward;
}

CellStep Shard::cell_step(const Pass& pass, const Rows& rows) const {
  return {.hidden = hidden_,
          .gates = pass.gates[rows.current],
          .cell = pass.cells[rows.current],
          .previous_cell = pass.cells[rows.previous]};
}

void Shard::reshape_and_clear_gaps(Matrix& matrix, std::size_t columns) const {
  matrix.reshape(rows_, columns);
  for (const std::size_t first : first_rows_) std::fill_n(matrix[first - 1], columns, 0.0F);
  std::fill_n(matrix[rows_ - 1], columns, 0.0F);
}

}  // namespace headrace::ocr::cpu

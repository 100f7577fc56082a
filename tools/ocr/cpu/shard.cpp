#include "ocr/cpu/shard.hpp"

#include <algorithm>
#include <utility>

#include "ocr/cpu/kernels.hpp"
#include "ocr/model/dropout.hpp"

namespace headrace::ocr::cpu {

Shard::Shard(const Layout& layout, const float* weights)
    : layout_(layout),
      weights_(weights),
      hidden_(layout.output.rows / 2),
      inputs_(layout.layers.size() + 1) {
  for (std::size_t layer = 0; layer < layout.layers.size(); ++layer) {
    layers_.push_back(
        {layer_direction(layout, weights, layer, 0), layer_direction(layout, weights, layer, 1)});
  }
}

void Shard::load(std::vector<Line> lines, Dropout dropout) {
  lines_ = std::move(lines);
  dropout_ = dropout;
  std::vector<std::size_t> frame_counts(lines_.size());
  std::ranges::transform(lines_, frame_counts.begin(),
                         [](const Line& line) { return line.frames.rows; });
  rows_ = Rows(std::move(frame_counts));
  rows_.shape(inputs_.front(), lines_.front().frames.columns);
  for (Matrix& input : std::span(inputs_).subspan(1)) rows_.shape(input, 2 * hidden_);
  rows_.shape(scores_, layout_.output.columns);
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    copy(lines_[line].frames, rows_.of_line(inputs_.front(), line));
  }
}

void Shard::forward(std::size_t layer, std::size_t direction) {
  const View outputs = inputs_[layer + 1].column_range(direction * hidden_, hidden_);
  layers_[layer][direction]->forward(rows_, inputs_[layer], outputs);
  apply_dropout(layer, direction, outputs);
}

View Shard::scores(std::size_t line) {
  const View result = rows_.of_line(scores_, line);
  if (result.rows == 0) return result;
  for (std::size_t frame = 0; frame < result.rows; ++frame) {
    std::copy_n(weights_ + layout_.output_bias.offset, result.columns, result[frame]);
  }
  multiply({rows_.of_line(inputs_.back(), line)}, {view_of(weights_, layout_.output)}, result,
           true);
  return result;
}

void Shard::backward(std::size_t layer, std::size_t direction, float* gradient) {
  const std::size_t first = direction * hidden_;
  Matrix& by_outputs = by_outputs_[direction];
  by_outputs.reshape(rows_.count(), hidden_);
  if (layer + 1 == layers_.size()) {
    output_layer_gradient(direction, gradient);
    multiply({scores_}, transposed(view_of(weights_, layout_.output).row_range(first, hidden_)),
             by_outputs);
  } else {
    layers_[layer + 1][0]->input_gradient(first, by_outputs, false);
    layers_[layer + 1][1]->input_gradient(first, by_outputs, true);
  }
  apply_dropout(layer, direction, by_outputs);
  layers_[layer][direction]->backward(rows_, inputs_[layer], by_outputs, gradient);
}

void Shard::output_layer_gradient(std::size_t direction, float* gradient) const {
  const std::size_t first = direction * hidden_;
  multiply(transposed(inputs_.back().column_range(first, hidden_)), {scores_},
           view_of(gradient, layout_.output).row_range(first, hidden_));
  if (direction != 0) return;
  float* bias = gradient + layout_.output_bias.offset;
  std::fill_n(bias, scores_.columns, 0.0F);
  rows_.for_each_frame([&](std::size_t row) { add(scores_[row], bias, scores_.columns); });
}

void Shard::apply_dropout(std::size_t layer, std::size_t direction, View values) const {
  if (dropout_.share == 0) return;
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    const View own = rows_.of_line(values, line);
    const std::size_t global_line = dropout_.part.first + lines_[line].place * dropout_.part.stride;
    Mask mask{.share = dropout_.share,
              .line_key = dropout::line_key(dropout_.key, global_line, layer)};
    for (std::size_t frame = 0; frame < own.rows; ++frame) {
      mask.first_index = (2 * frame + direction) * hidden_;
      drop_out(mask, {own[frame], hidden_});
    }
  }
}

}  // namespace headrace::ocr::cpu

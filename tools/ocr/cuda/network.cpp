#include "ocr/cuda/network.hpp"

namespace headrace::ocr {
namespace {

std::size_t values_in(const gpu::Lines& lines, int width) {
  return static_cast<std::size_t>(lines.rows) * width;
}

gpu::Operand transposed(gpu::Operand operand) {
  operand.transposed = true;
  return operand;
}

gpu::Operand matrix_of(const float* weights, const Block& block) {
  return {weights + block.offset, block.columns};
}

/// The bias follows the output weights in the Layout, so a column of ones adds it.
Block with_bias(const Block& block) { return {block.offset, block.rows + 1, block.columns}; }

gpu::Dropout dropout_of(const CudaNetwork::Pass& pass, int layer) {
  return {.share = pass.dropout,
          .step_key = pass.dropout_key,
          .layer = layer,
          .first_line = pass.part.first,
          .line_stride = pass.part.stride};
}

}  // namespace

CudaNetwork::CudaNetwork(gpu::StreamHandle stream, const Architecture& architecture,
                         Precision precision)
    : stream_(stream),
      architecture_(architecture),
      layout_(architecture),
      tuned_(precision == Precision::mixed && gpu::fits_persistent(architecture.hidden)),
      blas_(stream,
            precision == Precision::float32 ? gpu::Blas::Mode::float32 : gpu::Blas::Mode::tf32),
      recurrence_(tuned_ ? gpu::persistent_recurrence(stream)
                         : gpu::stepwise_recurrence(stream, blas_, architecture.hidden)),
      joined_(stream),
      scores_(stream),
      output_gradient_(stream),
      projected_gradient_(stream) {
  for (int layer = 0; layer < architecture.layers; ++layer) layers_.emplace_back(stream);
}

float* CudaNetwork::forward(const Pass& pass) {
  for (int layer = 0; layer < architecture_.layers; ++layer) forward_layer(pass, layer);
  const gpu::Operand top = input_of(pass, architecture_.layers);
  const gpu::Join join{.inputs = top.data, .input_stride = top.stride, .width = top.stride};
  float* scores = scores_.reserve(values_in(pass.lines, architecture_.classes));
  apply(pass, joined(pass, join), with_bias(layout_.output), {scores, architecture_.classes});
  return scores;
}

void CudaNetwork::forward_layer(const Pass& pass, int layer) {
  const int hidden = architecture_.hidden;
  Activations& saved = layers_[layer];
  saved.gates.reserve(values_in(pass.lines, 8 * hidden));
  saved.cells.reserve(values_in(pass.lines, 2 * hidden));
  saved.outputs.reserve(values_in(pass.lines, 2 * hidden));
  if (grid()) project(pass, layer);
  for (const int direction : {0, 1}) {
    apply(pass, cell_input(pass, layer, direction), layout_.layers[layer].of(direction).time.input,
          half(saved.gates, direction, 4));
  }
  recurrence_->forward(recurrent_part(pass, layer));
  if (grid()) forward_depth(pass, layer);
  if (pass.dropout > 0) {
    gpu::drop_out(stream_, pass.lines, dropout_of(pass, layer), output_of(layer), 2 * hidden,
                  saved.dropped.reserve(values_in(pass.lines, 2 * hidden)));
  }
}

void CudaNetwork::project(const Pass& pass, int layer) {
  Activations& saved = layers_[layer];
  saved.projected.reserve(values_in(pass.lines, 2 * architecture_.hidden));
  saved.depth_starts.reserve(values_in(pass.lines, 2 * architecture_.hidden));
  for (const int direction : {0, 1}) {
    const DirectionBlocks& blocks = layout_.layers[layer].of(direction);
    apply(pass, input_of(pass, layer), blocks.project_input, half(saved.projected, direction));
    apply(pass, input_of(pass, layer), blocks.project_cell, half(saved.depth_starts, direction));
  }
}

void CudaNetwork::forward_depth(const Pass& pass, int layer) {
  Activations& saved = layers_[layer];
  saved.depth_gates.reserve(values_in(pass.lines, 8 * architecture_.hidden));
  saved.depth_outputs.reserve(values_in(pass.lines, 2 * architecture_.hidden));
  for (const int direction : {0, 1}) {
    apply(pass, cell_rows(pass, layer, direction, 0),
          layout_.layers[layer].of(direction).depth.whole(), half(saved.depth_gates, direction, 4));
  }
  gpu::depth_forward(stream_, depth_part(pass, layer), saved.depth_outputs.data());
}

void CudaNetwork::backward(const Pass& pass, const float* score_gradient, float scale,
                           float* gradient) {
  const Block& output = layout_.output;
  const Sink sink{gradient, scale};
  const gpu::Operand scores{score_gradient, output.columns};
  const gpu::Join join{.width = output.rows};  // forward() left these rows in joined_.
  learn(pass, {joined_.data(), join.stride()}, scores, with_bias(output), sink);
  output_gradient_.reserve(values_in(pass.lines, output.rows));
  pass_back(pass, scores, output, {output_gradient_.data(), output.rows}, false);
  for (int layer = architecture_.layers - 1; layer >= 0; --layer) backward_layer(pass, layer, sink);
}

void CudaNetwork::backward_layer(const Pass& pass, int layer, const Sink& sink) {
  const Columns by_outputs{output_gradient_.data(), 2 * architecture_.hidden};
  if (pass.dropout > 0) {
    gpu::drop_out(stream_, pass.lines, dropout_of(pass, layer), by_outputs.data, by_outputs.stride,
                  by_outputs.data);
  }
  if (grid()) backward_depth(pass, layer, sink);
  recurrence_->backward(recurrent_part(pass, layer), by_outputs.data);

  for (const int direction : {0, 1}) {
    const CellBlocks& cell = layout_.layers[layer].of(direction).time;
    const Columns gates = half(layers_[layer].gates, direction, 4);
    learn(pass, cell_rows(pass, layer, direction, 1), gates, cell.whole(), sink);
    if (grid()) {
      pass_back(pass, gates, cell.input, half(projected_gradient_, direction), true);
    } else if (layer > 0) {
      pass_back(pass, gates, cell.input, by_outputs, direction == 1);
    }
  }
  if (grid()) backward_projections(pass, layer, sink);
}

/// Replaces the gradient by the layer's outputs with that by the time cells' h.
void CudaNetwork::backward_depth(const Pass& pass, int layer, const Sink& sink) {
  gpu::depth_backward(stream_, depth_part(pass, layer), output_gradient_.data());
  projected_gradient_.reserve(values_in(pass.lines, 2 * architecture_.hidden));
  for (const int direction : {0, 1}) {
    const CellBlocks& cell = layout_.layers[layer].of(direction).depth;
    const Columns gates = half(layers_[layer].depth_gates, direction, 4);
    learn(pass, cell_rows(pass, layer, direction, 0), gates, cell.whole(), sink);
    pass_back(pass, gates, cell.input, half(projected_gradient_, direction), false);
    pass_back(pass, gates, cell.recurrent, half(output_gradient_, direction), false);
  }
}

void CudaNetwork::backward_projections(const Pass& pass, int layer, const Sink& sink) {
  const Columns below{output_gradient_.data(), 2 * architecture_.hidden};
  for (const int direction : {0, 1}) {
    const DirectionBlocks& blocks = layout_.layers[layer].of(direction);
    const Columns by_projected = half(projected_gradient_, direction);
    const Columns by_starts = half(layers_[layer].depth_starts, direction);
    learn(pass, input_of(pass, layer), by_projected, blocks.project_input, sink);
    learn(pass, input_of(pass, layer), by_starts, blocks.project_cell, sink);
    if (layer == 0) continue;
    pass_back(pass, by_projected, blocks.project_input, below, direction == 1);
    pass_back(pass, by_starts, blocks.project_cell, below, true);
  }
}

void CudaNetwork::apply(const Pass& pass, gpu::Operand from, const Block& block, Columns to) const {
  blas_.multiply({.rows = pass.lines.rows,
                  .columns = block.columns,
                  .depth = block.rows,
                  .left = from,
                  .right = matrix_of(pass.weights, block),
                  .result = to.data,
                  .result_stride = to.stride});
}

void CudaNetwork::pass_back(const Pass& pass, gpu::Operand by_result, const Block& block,
                            Columns to, bool keep) const {
  blas_.multiply({.rows = pass.lines.rows,
                  .columns = block.rows,
                  .depth = block.columns,
                  .left = by_result,
                  .right = transposed(matrix_of(pass.weights, block)),
                  .result = to.data,
                  .result_stride = to.stride,
                  .keep = keep ? 1.0F : 0.0F});
}

void CudaNetwork::learn(const Pass& pass, gpu::Operand from, gpu::Operand by_result,
                        const Block& block, const Sink& sink) const {
  blas_.multiply({.rows = block.rows,
                  .columns = block.columns,
                  .depth = pass.lines.rows,
                  .left = transposed(from),
                  .right = by_result,
                  .result = sink.gradient + block.offset,
                  .result_stride = block.columns,
                  .scale = sink.scale});
}

CudaNetwork::Columns CudaNetwork::half(const gpu::DeviceArray<float>& both, int direction,
                                       int per_unit) const {
  const int width = per_unit * architecture_.hidden;
  return {both.data() + (direction == 0 ? 0 : width), 2 * width};
}

const float* CudaNetwork::output_of(int layer) const {
  return grid() ? layers_[layer].depth_outputs.data() : layers_[layer].outputs.data();
}

gpu::Operand CudaNetwork::input_of(const Pass& pass, int layer) const {
  if (layer == 0) return {pass.frames, architecture_.features};
  return {pass.dropout > 0 ? layers_[layer - 1].dropped.data() : output_of(layer - 1),
          2 * architecture_.hidden};
}

gpu::Operand CudaNetwork::cell_input(const Pass& pass, int layer, int direction) const {
  if (grid()) return half(layers_[layer].projected, direction);
  return input_of(pass, layer);
}

gpu::Operand CudaNetwork::cell_rows(const Pass& pass, int layer, int direction, int lag) {
  const gpu::Operand inputs = cell_input(pass, layer, direction);
  return joined(pass, {.inputs = inputs.data,
                       .input_stride = inputs.stride,
                       .width = layout_.layers[layer].forward.time.input.rows,
                       .outputs = layers_[layer].outputs.data(),
                       .hidden = architecture_.hidden,
                       .direction = direction,
                       .lag = lag});
}

gpu::LstmLayer CudaNetwork::recurrent_part(const Pass& pass, int layer) const {
  const std::size_t first = layout_.layers[layer].forward.time.recurrent.offset;
  const Activations& saved = layers_[layer];
  return {.lines = pass.lines,
          .hidden = architecture_.hidden,
          .weights = pass.weights + first,
          .direction_stride = layout_.layers[layer].backward.time.recurrent.offset - first,
          .gates = saved.gates.data(),
          .cells = saved.cells.data(),
          .outputs = saved.outputs.data()};
}

gpu::DepthCells CudaNetwork::depth_part(const Pass& pass, int layer) const {
  return {.rows = pass.lines.rows,
          .hidden = architecture_.hidden,
          .gates = layers_[layer].depth_gates.data(),
          .starts = layers_[layer].depth_starts.data()};
}

gpu::Operand CudaNetwork::joined(const Pass& pass, const gpu::Join& join) {
  gpu::join_rows(stream_, pass.lines, join, joined_.reserve(values_in(pass.lines, join.stride())));
  return {joined_.data(), join.stride()};
}

}  // namespace headrace::ocr

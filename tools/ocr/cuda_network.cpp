#include "ocr/cuda_network.hpp"

namespace headrace::ocr {
namespace {

std::size_t values_in(const gpu::Lines& lines, int width) {
  return static_cast<std::size_t>(lines.rows) * width;
}

const CellBlocks& cell_of(const LayerBlocks& layer, int direction) {
  return direction == 0 ? layer.forward : layer.backward;
}

gpu::Operand transposed(gpu::Operand operand) {
  operand.transposed = true;
  return operand;
}

gpu::Operand matrix_of(const float* weights, const Block& block) {
  return {weights + block.offset, block.columns};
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
      output_gradient_(stream) {
  for (int layer = 0; layer < architecture.layers; ++layer) layers_.emplace_back(stream);
}

float* CudaNetwork::forward(const Pass& pass) {
  for (int layer = 0; layer < architecture_.layers; ++layer) forward_layer(pass, layer);
  // The bias follows the weights in the Layout, so a column of ones adds it.
  const gpu::Join join{.inputs = input_of(pass, architecture_.layers),
                       .width = layout_.output.rows};
  blas_.multiply({.rows = pass.lines.rows,
                  .columns = architecture_.classes,
                  .depth = join.columns(),
                  .left = joined(pass, join),
                  .right = matrix_of(pass.weights, layout_.output),
                  .result = scores_.reserve(values_in(pass.lines, architecture_.classes)),
                  .result_stride = architecture_.classes});
  return scores_.data();
}

void CudaNetwork::forward_layer(const Pass& pass, int layer) {
  const int hidden = architecture_.hidden;
  Activations& saved = layers_[layer];
  saved.gates.reserve(values_in(pass.lines, 8 * hidden));
  saved.cells.reserve(values_in(pass.lines, 2 * hidden));
  saved.outputs.reserve(values_in(pass.lines, 2 * hidden));
  for (const int direction : {0, 1}) {
    const Block& input = cell_of(layout_.layers[layer], direction).input;
    const int first_gate = direction * input.columns;
    blas_.multiply({.rows = pass.lines.rows,
                    .columns = input.columns,
                    .depth = input.rows,
                    .left = {input_of(pass, layer), input.rows},
                    .right = matrix_of(pass.weights, input),
                    .result = saved.gates.data() + first_gate,
                    .result_stride = 8 * hidden});
  }
  recurrence_->forward(recurrent_part(pass, layer));
  if (pass.dropout > 0) {
    gpu::drop_out(stream_, pass.lines, {pass.dropout, pass.dropout_key, layer},
                  saved.outputs.data(), 2 * hidden,
                  saved.dropped.reserve(values_in(pass.lines, 2 * hidden)));
  }
}

void CudaNetwork::backward(const Pass& pass, const float* score_gradient, float scale,
                           float* gradient) {
  const Block& output = layout_.output;
  const gpu::Operand scores{score_gradient, output.columns};
  const gpu::Join join{.width = output.rows};  // forward() left these rows in joined_.
  blas_.multiply({.rows = join.columns(),
                  .columns = output.columns,
                  .depth = pass.lines.rows,
                  .left = transposed({joined_.data(), join.stride()}),
                  .right = scores,
                  .result = gradient + output.offset,
                  .result_stride = output.columns,
                  .scale = scale});
  blas_.multiply({.rows = pass.lines.rows,
                  .columns = output.rows,
                  .depth = output.columns,
                  .left = scores,
                  .right = transposed(matrix_of(pass.weights, output)),
                  .result = output_gradient_.reserve(values_in(pass.lines, output.rows)),
                  .result_stride = output.rows});
  for (int layer = architecture_.layers - 1; layer >= 0; --layer) {
    backward_layer(pass, layer, scale, gradient);
  }
}

void CudaNetwork::backward_layer(const Pass& pass, int layer, float scale, float* gradient) {
  const int hidden = architecture_.hidden;
  if (pass.dropout > 0) {
    gpu::drop_out(stream_, pass.lines, {pass.dropout, pass.dropout_key, layer},
                  output_gradient_.data(), 2 * hidden, output_gradient_.data());
  }
  const gpu::LstmLayer lstm = recurrent_part(pass, layer);
  recurrence_->backward(lstm, output_gradient_.data());

  for (const int direction : {0, 1}) {
    const Block& input = cell_of(layout_.layers[layer], direction).input;
    const int first_gate = direction * input.columns;
    const gpu::Operand gates{lstm.gates + first_gate, 8 * hidden};
    const gpu::Join join{input_of(pass, layer), input.rows, lstm.outputs, hidden, direction};
    blas_.multiply({.rows = join.columns(),
                    .columns = input.columns,
                    .depth = pass.lines.rows,
                    .left = transposed(joined(pass, join)),
                    .right = gates,
                    .result = gradient + input.offset,
                    .result_stride = input.columns,
                    .scale = scale});
    if (layer == 0) continue;
    blas_.multiply({.rows = pass.lines.rows,
                    .columns = input.rows,
                    .depth = input.columns,
                    .left = gates,
                    .right = transposed(matrix_of(pass.weights, input)),
                    .result = output_gradient_.data(),
                    .result_stride = input.rows,
                    .keep = direction == 0 ? 0.0F : 1.0F});
  }
}

const float* CudaNetwork::input_of(const Pass& pass, int layer) const {
  if (layer == 0) return pass.frames;
  const Activations& below = layers_[layer - 1];
  return pass.dropout > 0 ? below.dropped.data() : below.outputs.data();
}

gpu::LstmLayer CudaNetwork::recurrent_part(const Pass& pass, int layer) const {
  const LayerBlocks& blocks = layout_.layers[layer];
  const Activations& saved = layers_[layer];
  return {.lines = pass.lines,
          .hidden = architecture_.hidden,
          .weights = pass.weights + blocks.forward.recurrent.offset,
          .direction_stride = blocks.backward.recurrent.offset - blocks.forward.recurrent.offset,
          .gates = saved.gates.data(),
          .cells = saved.cells.data(),
          .outputs = saved.outputs.data()};
}

gpu::Operand CudaNetwork::joined(const Pass& pass, const gpu::Join& join) {
  gpu::join_rows(stream_, pass.lines, join, joined_.reserve(values_in(pass.lines, join.stride())));
  return {joined_.data(), join.stride()};
}

}  // namespace headrace::ocr

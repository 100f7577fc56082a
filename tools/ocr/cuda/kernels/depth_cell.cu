#include "ocr/cuda/kernels/depth_cell.hpp"
#include "ocr/cuda/kernels/lstm_cell.hpp"
#include "ocr/cuda/kernels/warps.hpp"

namespace headrace::gpu {
namespace {

constexpr std::size_t units_in(const DepthCells& cells) {
  return std::size_t{2} * cells.rows * cells.hidden;
}

HEADRACE_DEVICE float& gate_of(const DepthCells& cells, std::size_t item, int gate) {
  const std::size_t row = item / cells.hidden;
  return cells.gates[(row * gate_count + gate) * cells.hidden + item % cells.hidden];
}

HEADRACE_KERNEL(block_threads) void depth_forward_kernel(DepthCells cells, float* outputs) {
  const std::size_t item = this_item();
  if (item >= units_in(cells)) return;
  Gates gates{};
  for (int gate = 0; gate < gate_count; ++gate) gates[gate] = gate_of(cells, item, gate);
  float cell = cells.starts[item];
  outputs[item] = cell_forward(gates, cell);
  for (int gate = 0; gate < gate_count; ++gate) gate_of(cells, item, gate) = gates[gate];
}

HEADRACE_KERNEL(block_threads)
void depth_backward_kernel(DepthCells cells, const float* output_gradient) {
  const std::size_t item = this_item();
  if (item >= units_in(cells)) return;
  Gates gates{};
  for (int gate = 0; gate < gate_count; ++gate) gates[gate] = gate_of(cells, item, gate);
  const float start = cells.starts[item];
  const float cell = gates[2] * start + gates[0] * gates[1];  // Cheaper than to have stored it.
  float start_gradient = 0;
  gates = cell_backward(gates, cell, start, output_gradient[item], start_gradient);
  for (int gate = 0; gate < gate_count; ++gate) gate_of(cells, item, gate) = gates[gate];
  cells.starts[item] = start_gradient;
}

}  // namespace

void depth_forward(StreamHandle stream, const DepthCells& cells, float* outputs) {
  launch(stream, thread_per_item(units_in(cells)), depth_forward_kernel, cells, outputs);
}

void depth_backward(StreamHandle stream, const DepthCells& cells, const float* output_gradient) {
  launch(stream, thread_per_item(units_in(cells)), depth_backward_kernel, cells, output_gradient);
}

}  // namespace headrace::gpu

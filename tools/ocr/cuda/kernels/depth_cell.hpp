#pragma once

// Grid2LSTM's depth cell. It does not recur, so all frames go through it at once.

#include <headrace/gpu/runtime.hpp>

namespace headrace::gpu {

/// The depth cells of one layer, in both directions.
struct DepthCells {
  int rows = 0;
  int hidden = 0;

  /// [rows][2][4 hidden]. It starts as z. depth_forward() leaves the gates' activations in it, and
  /// depth_backward() the gradient of z.
  float* gates = nullptr;

  /// [rows][2][hidden]: the c that each cell starts from. depth_backward() leaves its gradient.
  float* starts = nullptr;
};

/// `outputs` and `output_gradient` are [rows][2][hidden].
void depth_forward(StreamHandle stream, const DepthCells& cells, float* outputs);
void depth_backward(StreamHandle stream, const DepthCells& cells, const float* output_gradient);

}  // namespace headrace::gpu

#pragma once

// One unit's arithmetic for one frame, and the order of frames, as both recurrences use them.

#include <array>
#include <cstddef>

#include "ocr/cuda/kernels/lines.hpp"
#include "ocr/cuda/kernels/primitives.hpp"

namespace headrace::gpu {

constexpr int gate_count = 4;

/// Input, candidate, forget and output: the quarters i, j, f and o of z.
using Gates = std::array<float, gate_count>;

HEADRACE_DEVICE float logistic(float x) { return fast_reciprocal(1 + fast_exp(-x)); }

// The hardware's own tanh has only 11 good bits, and the cell state would gather its errors.
HEADRACE_DEVICE float squash(float x) { return 2 * logistic(2 * x) - 1; }

/// Turns z into activations, advances the cell, and returns h.
HEADRACE_DEVICE float cell_forward(Gates& gates, float& cell) {
  gates = {logistic(gates[0]), squash(gates[1]), logistic(gates[2] + 1), logistic(gates[3])};
  const auto [input, candidate, forget, output] = gates;
  cell = forget * cell + input * candidate;
  return output * squash(cell);
}

/// Returns the gradient of z, and takes the cell's gradient one frame back.
HEADRACE_DEVICE Gates cell_backward(const Gates& activations, float cell, float previous_cell,
                                    float output_gradient, float& cell_gradient) {
  const auto [input, candidate, forget, output] = activations;
  const float squashed = squash(cell);
  const float total = cell_gradient + output_gradient * output * (1 - squashed * squashed);
  cell_gradient = total * forget;
  return {total * candidate * input * (1 - input), total * input * (1 - candidate * candidate),
          total * previous_cell * forget * (1 - forget),
          output_gradient * squashed * output * (1 - output)};
}

/// One direction's way through one line. The backward direction starts at the line's own end.
class Walk {
 public:
  HEADRACE_DEVICE Walk(const Line& line, int direction)
      : steps_(line.frames),
        first_slot_(2 * (line.first_row + (direction == 0 ? 0 : line.frames - 1)) + direction),
        stride_(direction == 0 ? 2 : -2) {}

  HEADRACE_DEVICE int steps() const { return steps_; }
  HEADRACE_DEVICE bool has(int step) const { return step >= 0 && step < steps_; }

  /// Where a step's values start in a matrix of [rows][2][width].
  HEADRACE_DEVICE std::size_t offset(int step, unsigned width) const {
    return std::size_t{width} * static_cast<unsigned>(first_slot_ + step * stride_);
  }

 private:
  int steps_;
  int first_slot_;
  int stride_;
};

}  // namespace headrace::gpu

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace headrace::ocr {

/// The sizes of a stack of bidirectional LSTM layers under a linear output layer.
struct Architecture {
  int features = 0;  ///< Values in one input frame.
  int hidden = 0;    ///< Units in each direction of each layer.
  int layers = 0;
  int classes = 0;  ///< The alphabet and the blank, which is the last class.

  bool operator==(const Architecture&) const = default;
};

/// Where one row-major matrix lies in the flat vector of all weights.
struct Block {
  std::size_t offset = 0;
  int rows = 0;
  int columns = 0;

  std::size_t size() const { return static_cast<std::size_t>(rows) * columns; }
};

/// One direction of one layer. With row vectors, z = x input + h recurrent + bias, and the quarters
/// of z are the gates i, j, f and o: c' = s(f + 1) c + s(i) tanh(j), h' = s(o) tanh(c').
struct CellBlocks {
  Block input;      ///< [inputs][4 hidden]
  Block recurrent;  ///< [hidden][4 hidden]
  Block bias;       ///< [1][4 hidden]
};

/// A layer's output is the forward direction's h, then the backward direction's.
struct LayerBlocks {
  CellBlocks forward;
  CellBlocks backward;
};

/// Weights, gradients and optimiser moments are each one flat vector in this layout, so that
/// clipping, updating, saving and summing between processes are single passes.
struct Layout {
  explicit Layout(const Architecture& architecture);

  std::vector<LayerBlocks> layers;
  Block output;       ///< [2 hidden][classes]
  Block output_bias;  ///< [1][classes]
  std::size_t size = 0;
};

}  // namespace headrace::ocr

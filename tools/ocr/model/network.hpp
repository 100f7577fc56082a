#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace headrace::ocr {

/// What each direction of a layer computes; see DirectionBlocks.
enum class Cell { lstm, grid2lstm };

/// As in flags and model files.
constexpr const char* name_of(Cell cell) { return cell == Cell::lstm ? "lstm" : "grid2lstm"; }

/// The sizes of a stack of bidirectional layers under a linear output layer.
struct Architecture {
  int features = 0;  ///< Values in one input frame.
  int hidden = 0;    ///< Units in each direction of each layer.
  int layers = 0;
  int classes = 0;  ///< The alphabet and the blank, which is the last class.
  Cell cell = Cell::lstm;

  bool operator==(const Architecture&) const = default;
};

/// Where one row-major matrix lies in the flat vector of all weights.
struct Block {
  std::size_t offset = 0;
  int rows = 0;
  int columns = 0;

  std::size_t size() const { return static_cast<std::size_t>(rows) * columns; }
};

/// One LSTM cell. With row vectors, z = x input + h recurrent + bias, and the quarters
/// of z are the gates i, j, f and o: c' = s(f + 1) c + s(i) tanh(j), h' = s(o) tanh(c').
struct CellBlocks {
  Block input;      ///< [inputs][4 hidden]
  Block recurrent;  ///< [hidden][4 hidden]
  Block bias;       ///< [1][4 hidden]

  /// The three lie one after the other, so z is also the row [x, h, 1] times this.
  Block whole() const { return {input.offset, input.rows + recurrent.rows + 1, input.columns}; }
};

/// One direction of one layer. For Cell::lstm it is the time cell, and the other blocks are empty.
///
/// For Cell::grid2lstm, both cells take m = x project_input as their x. The depth cell does not
/// recur: its h is the time cell's h', its c is x project_cell, and its h' is the output.
struct DirectionBlocks {
  Block project_input{};  ///< [inputs][hidden]
  Block project_cell{};   ///< [inputs][hidden]
  CellBlocks time{};
  CellBlocks depth{};
};

/// A layer's output is the forward direction's, then the backward direction's.
struct LayerBlocks {
  DirectionBlocks forward;
  DirectionBlocks backward;

  const DirectionBlocks& of(std::size_t direction) const {
    return direction == 0 ? forward : backward;
  }
};

struct NamedBlock {
  std::string name;  ///< As in model files.
  Block block;
};

/// Weights, gradients and optimiser moments are each one flat vector in this layout, so that
/// clipping, updating, saving and summing between processes are single passes.
struct Layout {
  explicit Layout(const Architecture& architecture);

  Cell cell;
  std::vector<LayerBlocks> layers;
  Block output;                    ///< [2 hidden][classes]
  Block output_bias;               ///< [1][classes]
  std::vector<NamedBlock> blocks;  ///< All of the above, in order.
  std::size_t size = 0;
};

}  // namespace headrace::ocr

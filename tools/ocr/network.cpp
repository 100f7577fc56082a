#include "ocr/network.hpp"

namespace headrace::ocr {

Layout::Layout(const Architecture& architecture) {
  const auto block = [this](int rows, int columns) {
    const Block added{.offset = size, .rows = rows, .columns = columns};
    size += added.size();
    return added;
  };
  const int hidden = architecture.hidden;
  const auto cell = [&](int inputs) {
    return CellBlocks{.input = block(inputs, 4 * hidden),
                      .recurrent = block(hidden, 4 * hidden),
                      .bias = block(1, 4 * hidden)};
  };
  for (int layer = 0; layer < architecture.layers; ++layer) {
    const int inputs = layer == 0 ? architecture.features : 2 * hidden;
    layers.push_back({.forward = cell(inputs), .backward = cell(inputs)});
  }
  output = block(2 * hidden, architecture.classes);
  output_bias = block(1, architecture.classes);
}

}  // namespace headrace::ocr

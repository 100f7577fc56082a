#include "ocr/model/network.hpp"

namespace headrace::ocr {

Layout::Layout(const Architecture& architecture) : cell(architecture.cell) {
  const int hidden = architecture.hidden;
  const auto block = [this](const std::string& name, int rows, int columns) {
    const Block added{.offset = size, .rows = rows, .columns = columns};
    blocks.push_back({name, added});
    size += added.size();
    return added;
  };
  const auto lstm = [&](const std::string& name, int inputs) {
    return CellBlocks{.input = block(name + ".input", inputs, 4 * hidden),
                      .recurrent = block(name + ".recurrent", hidden, 4 * hidden),
                      .bias = block(name + ".bias", 1, 4 * hidden)};
  };
  const auto direction = [&](const std::string& name, int inputs) {
    if (cell == Cell::lstm) return DirectionBlocks{.time = lstm(name, inputs)};
    return DirectionBlocks{.project_input = block(name + ".project_input", inputs, hidden),
                           .project_cell = block(name + ".project_cell", inputs, hidden),
                           .time = lstm(name + ".time", hidden),
                           .depth = lstm(name + ".depth", hidden)};
  };
  for (int layer = 0; layer < architecture.layers; ++layer) {
    const std::string name = "layers." + std::to_string(layer);
    const int inputs = layer == 0 ? architecture.features : 2 * hidden;
    layers.push_back({.forward = direction(name + ".forward", inputs),
                      .backward = direction(name + ".backward", inputs)});
  }
  output = block("output.weights", 2 * hidden, architecture.classes);
  output_bias = block("output.bias", 1, architecture.classes);
}

}  // namespace headrace::ocr

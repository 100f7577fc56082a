#include "ocr/model/model.hpp"

#include <algorithm>
#include <cmath>

#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

Scan scan_of(const Model& model) {
  return {.right_to_left = model.framing.right_to_left, .alphabet = model.alphabet};
}

}  // namespace

Architecture Model::architecture() const {
  return {.features = framing.features(),
          .hidden = hidden,
          .layers = layers,
          .classes = static_cast<int>(alphabet.size()) + 1,
          .cell = cell};
}

std::u32string Model::in_frame_order(std::u32string_view text) const {
  return bidirectional ? text_of(scan_of(*this).of_reading(text)) : std::u32string(text);
}

std::vector<Placed> Model::in_reading_order(std::span<const std::int64_t> classes) const {
  std::vector<Placed> spelt;
  for (const std::int64_t id : classes) spelt.push_back({alphabet.at(id), spelt.size()});
  return bidirectional ? scan_of(*this).to_reading(text_of(spelt)) : spelt;
}

std::u32string Model::spell(std::span<const std::int64_t> classes) const {
  return composed(text_of(in_reading_order(classes)));
}

// From the usual small weights, CTC spends hundreds of steps answering "blank" before it looks at
// the ink. These choices let the image reach the scores from the first step.
std::vector<float> initial_weights(const Architecture& architecture, Random random) {
  const Layout layout(architecture);
  std::vector<float> weights(layout.size);
  const auto part = [&](const Block& block) {
    return std::span(weights).subspan(block.offset, block.size());
  };
  // With a gain of 1, a product keeps the variance of its inputs.
  const auto draw = [&](const Block& block, float gain) {
    const float limit = gain * std::sqrt(3 / static_cast<float>(block.rows));
    for (float& weight : part(block)) weight = random.uniform(-limit, limit);
  };
  const auto hidden = static_cast<std::size_t>(architecture.hidden);
  const auto draw_cell = [&](const CellBlocks& cell, float input_gain, float recurrent_gain) {
    draw(cell.input, input_gain);
    draw(cell.recurrent, recurrent_gain);
    // This cancels the forget gate's built-in 1: a letter spans only a few frames.
    std::ranges::fill(part(cell.bias).subspan(2 * hidden, hidden), -1.0F);
  };
  for (const LayerBlocks& layer : layout.layers) {
    const float gain = &layer == &layout.layers.front() ? 4 : 2;
    for (const DirectionBlocks& direction : {layer.forward, layer.backward}) {
      if (architecture.cell == Cell::lstm) {
        draw_cell(direction.time, gain, 0.6F);
        continue;
      }
      draw(direction.project_input, gain / 2);
      draw(direction.project_cell, gain / 2);
      draw_cell(direction.time, 2, 0.6F);
      draw_cell(direction.depth, 1, 2);
    }
  }
  draw(layout.output, 4);
  part(layout.output_bias).back() = 3;  // Most frames are blank.
  return weights;
}

}  // namespace headrace::ocr

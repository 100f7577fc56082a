#include "ocr/training/fine_tuning.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

namespace headrace::ocr {
namespace {

/// A new class gets the mean of the old characters' weights. Its score is then the mean of theirs,
/// which is never the highest, and yet is near enough to learn from at once.
void widen_rows(const Block& from, std::span<const float> old_weights, const Block& to,
                std::span<float> new_weights) {
  for (std::size_t row = 0; row < static_cast<std::size_t>(from.rows); ++row) {
    const auto old_row = old_weights.subspan(from.offset + row * from.columns, from.columns);
    const auto new_row = new_weights.subspan(to.offset + row * to.columns, to.columns);
    const auto characters = old_row.first(old_row.size() - 1);
    const float sum = std::accumulate(characters.begin(), characters.end(), 0.0F);
    std::ranges::fill(new_row, sum / static_cast<float>(characters.size()));
    std::ranges::copy(characters, new_row.begin());
    new_row.back() = old_row.back();
  }
}

}  // namespace

Model with_characters(const Model& model, std::u32string_view characters) {
  Model grown = model;
  for (const char32_t character : characters) {
    if (grown.alphabet.find(character) == std::u32string::npos) grown.alphabet += character;
  }
  const Layout from(model.architecture());
  const Layout to(grown.architecture());
  grown.weights.resize(to.size);  // The layers come first, and do not depend on the alphabet.
  widen_rows(from.output, model.weights, to.output, grown.weights);
  widen_rows(from.output_bias, model.weights, to.output_bias, grown.weights);
  return grown;
}

void learn_language(Model& model, std::vector<std::u32string> lines) {
  // A network that spells in reading order changes to that of the frames only if it can learn how.
  const bool was_bidirectional = std::exchange(model.bidirectional, true);
  bool any_reordered = false;
  for (std::u32string& line : lines) {
    const std::u32string read = std::exchange(line, model.in_frame_order(line));
    any_reordered = any_reordered || line != read;
  }
  model.bidirectional = was_bidirectional || any_reordered;
  model.language = (model.language.foretells(lines) ? model.language : LanguageModel()).with(lines);
}

}  // namespace headrace::ocr

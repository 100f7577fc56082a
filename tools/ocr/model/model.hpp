#pragma once

#include <cstdint>
#include <headrace/random.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ocr/model/framing.hpp"
#include "ocr/model/language_model.hpp"
#include "ocr/model/network.hpp"
#include "unicode/bidi.hpp"

namespace headrace::ocr {

/// All that it takes to read a line.
struct Model {
  /// The limits of each size, for flags and for files.
  static constexpr int min_height = 8;
  static constexpr int max_height = 128;
  static constexpr int max_width = 16'384;
  static constexpr int max_columns = 32;
  static constexpr int max_hidden = 1024;
  static constexpr int max_layers = 8;
  static constexpr int max_beam_width = 10'000;
  static constexpr float max_language_weight = 2;

  Framing framing{};
  Cell cell = Cell::lstm;
  int hidden = 128;
  int layers = 2;
  int beam_width = 1;            ///< How it is read unless the reader says otherwise; 1 is greedy.
  std::u32string alphabet{};     ///< The character of each class but the blank.
  std::vector<float> weights{};  ///< In the Layout of architecture().

  /// Whether the network spells characters in the order of its frames, and not in reading order.
  bool bidirectional = false;

  LanguageModel language{};   ///< Of texts in the order that the network spells.
  float language_weight = 0;  ///< How far it sways a beam search.

  Architecture architecture() const;

  /// A transcription as the network should spell it.
  std::u32string in_frame_order(std::u32string_view text) const;

  /// The characters of decoded classes, each with its place among those.
  std::vector<Placed> in_reading_order(std::span<const std::int64_t> classes) const;

  /// The same as a text, in NFC.
  std::u32string spell(std::span<const std::int64_t> classes) const;

  bool operator==(const Model&) const = default;
};

/// Weights to start training from.
std::vector<float> initial_weights(const Architecture& architecture, Random random);

}  // namespace headrace::ocr

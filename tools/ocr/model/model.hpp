#pragma once

#include <cstdint>
#include <headrace/random.hpp>
#include <span>
#include <string>
#include <vector>

#include "ocr/model/framing.hpp"
#include "ocr/model/network.hpp"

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

  Framing framing{};
  Cell cell = Cell::lstm;
  int hidden = 128;
  int layers = 2;
  int beam_width = 1;            ///< How it is read unless the reader says otherwise; 1 is greedy.
  std::u32string alphabet{};     ///< The character of each class but the blank.
  std::vector<float> weights{};  ///< In the Layout of architecture().

  Architecture architecture() const;

  /// The text of decoded classes, in NFC.
  std::u32string spell(std::span<const std::int64_t> classes) const;

  bool operator==(const Model&) const = default;
};

/// Weights to start training from.
std::vector<float> initial_weights(const Architecture& architecture, Random random);

}  // namespace headrace::ocr

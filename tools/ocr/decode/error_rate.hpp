#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::ocr {

/// The fewest insertions, deletions and substitutions that turn one sequence into the other.
template <typename Sequence>
std::int64_t edit_distance(const Sequence& from, const Sequence& to) {
  std::vector<std::int64_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const auto& item : from) {
    std::int64_t diagonal = costs[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::int64_t substituted = diagonal + (item == to[i] ? 0 : 1);
      diagonal =
          std::exchange(costs[i + 1], std::min({substituted, costs[i] + 1, costs[i + 1] + 1}));
    }
  }
  return costs.back();
}

/// Edits summed over lines, with both sides in NFC. A character is a code point, and a word is a
/// run of them between white space.
struct ErrorCounts {
  std::int64_t lines = 0;
  std::int64_t characters = 0;  ///< In the truth, like `words`.
  std::int64_t character_errors = 0;
  std::int64_t words = 0;
  std::int64_t word_errors = 0;
  double summed_line_rates = 0;

  /// Returns the line's character errors.
  std::int64_t add(std::u32string_view reading, std::u32string_view truth);

  /// Fractions, which insertions can take past 1. An empty truth counts as one unit.
  double cer() const;
  double wer() const;

  /// The mean of each line's own CER, in which a short line weighs as much as a long one.
  double label_error_rate() const;
};

}  // namespace headrace::ocr

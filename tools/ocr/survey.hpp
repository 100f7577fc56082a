#pragma once

#include <cstdint>
#include <functional>
#include <headrace/headrace.hpp>
#include <map>
#include <string>
#include <vector>

#include "ocr/frames.hpp"

namespace headrace::ocr {

using CharacterCounts = std::map<char32_t, std::int64_t>;

/// A line whose text cannot fit its frames.
struct UnlearnableLine {
  std::string name{};
  std::int64_t frames = 0;
  std::int64_t frames_needed = 0;
};

/// What one pass over some lines shows, before any training.
struct Survey {
  std::int64_t lines = 0;
  std::int64_t image_bytes = 0;  ///< As stored.
  CharacterCounts characters{};
  std::vector<UnlearnableLine> unlearnable{};

  /// The characters, in code point order.
  std::u32string alphabet() const;

  /// Whether most letters are of a script that runs that way.
  bool right_to_left() const;
};

/// Decodes every row of transcribed_lines(), so that bad data fails now and not an hour into the
/// run. Calls `on_line` with the number of lines so far.
Survey survey_lines(const Dataset& lines, const Framing& framing, int threads,
                    const std::function<void(std::int64_t)>& on_line);

/// Those of `characters` that a model with this alphabet can never read.
CharacterCounts outside_alphabet(CharacterCounts characters, std::u32string_view alphabet);

}  // namespace headrace::ocr

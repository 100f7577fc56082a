#pragma once

#include <cstdint>
#include <functional>
#include <headrace/headrace.hpp>
#include <map>
#include <string>
#include <vector>

#include "ocr/data/frames.hpp"
#include "ocr/data/text_sample.hpp"

namespace headrace::ocr {

/// How often a character occurs, and where to see it.
struct Occurrences {
  std::int64_t count = 0;
  std::string first_line{};

  void add(const std::string& line) {
    if (count++ == 0) first_line = line;
  }
};

using CharacterCounts = std::map<char32_t, Occurrences>;

/// A line whose text cannot fit its frames.
struct UnlearnableLine {
  std::string name{};
  std::int64_t frames = 0;
  std::int64_t frames_needed = 0;
  bool several_lines = false;  ///< Its image shows a page or a paragraph.
};

/// Tells whether some lines are still the same, in the same order. Their names have no say.
struct Digest {
  std::int64_t lines = 0;
  std::uint32_t text_checksum = 0;
  std::uint32_t image_checksum = 0;

  bool operator==(const Digest&) const = default;
};

/// What one quick pass over some lines shows, without decoding their images.
struct Survey {
  Digest digest{};
  std::int64_t image_bytes = 0;  ///< As stored.
  CharacterCounts characters{};
  TextSample texts{};

  /// The characters, in code point order.
  std::u32string alphabet() const;

  /// Whether most letters are of a script that runs that way.
  bool right_to_left() const;
};

/// Takes the rows of transcribed_lines(). Calls `on_line` with the number of lines so far.
Survey survey_lines(const Dataset& lines, int threads,
                    const std::function<void(std::int64_t)>& on_line);

/// Decodes every image, so that bad data fails now and not an hour into the run.
std::vector<UnlearnableLine> unlearnable_lines(const Dataset& lines, const Framing& framing,
                                               int threads,
                                               const std::function<void(std::int64_t)>& on_line);

/// Those of `characters` that a model with this alphabet can never read.
CharacterCounts outside_alphabet(CharacterCounts characters, std::u32string_view alphabet);

}  // namespace headrace::ocr

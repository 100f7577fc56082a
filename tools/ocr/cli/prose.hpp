#pragma once

// The text that `ocrtool synth` renders.

#include <cstdint>
#include <headrace/random.hpp>
#include <string>
#include <vector>

namespace headrace::ocrtool {

/// One line of English words, invented words, numbers and punctuation, in no meaningful order.
/// Lines practically never repeat, and the invented words cannot be guessed, only read.
std::u32string made_up_line(Random& random);

struct TextLine {
  std::int64_t number = 0;  ///< Of the file's line that it comes from, counted from 1.
  std::u32string text{};
};

/// The lines of a UTF-8 file in NFC, with white space reduced to single spaces, blank lines left
/// out and long ones broken. Throws if it is not UTF-8 or has no text.
std::vector<TextLine> lines_of_text(const std::string& path);

}  // namespace headrace::ocrtool

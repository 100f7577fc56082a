#pragma once

// What several commands say in the same words.

#include <string>
#include <string_view>
#include <vector>

#include "ocr/data/survey.hpp"

namespace headrace::ocrtool {

/// As in "2.35%".
std::string as_percent(double fraction);

/// Text that is safe to print on one line.
std::string shown(std::u32string_view text);

/// Each with its count and the first line that has it. It starts with a line break.
std::string listed(const ocr::CharacterCounts& characters);

/// Warns of the characters that the model cannot write, if there are any. `where` names their data.
void warn_of_unseen(const ocr::CharacterCounts& characters, std::u32string_view alphabet,
                    std::string_view where);

/// Throws, naming the records, if there were no lines in them.
void require_lines(std::int64_t lines, const std::vector<std::string>& records);

}  // namespace headrace::ocrtool

#pragma once

// What the tools know of Unicode.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The code points as they stand, or nothing if the bytes are not UTF-8.
std::optional<std::u32string> from_utf8(std::string_view bytes);

std::string to_utf8(std::u32string_view text);

/// Normalization Form C: accents are composed, and the long s and ligatures stay as they are.
std::u32string composed(std::u32string_view text);

/// The same for UTF-8. Other bytes stay as they are, since a file's name may be any.
std::string composed(std::string_view bytes);

/// Without what tells "Sea-lion." from "sea lion": case, punctuation, spaces and invisible marks.
std::string folded(std::string_view bytes);

/// The runs of characters between white space.
std::vector<std::u32string_view> words_of(std::u32string_view text);

enum class Direction { neutral, left_to_right, right_to_left };

/// Letters have a direction; digits, marks and punctuation are neutral.
Direction direction_of(char32_t character);

/// As in `ſ (U+017F)`.
std::string character_name(char32_t character);

}  // namespace headrace

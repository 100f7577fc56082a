#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace::recordtool {

/// In Unicode's Normalization Form C, or nothing if `text` is not UTF-8.
std::optional<std::string> to_nfc(std::string_view text);

/// A text file as UTF-8, with "\n" for each line end and no byte-order marks. Throws Error, naming
/// the line, if it is not text in that encoding, and UsageError if iconv does not know that.
std::string decode_text(std::string_view bytes, const std::string& encoding);

/// Of valid UTF-8, and back.
std::u32string code_points(std::string_view text);
std::string utf8_of(char32_t code_point);

/// Without spaces, tabs and line ends at its two ends.
std::string_view trimmed(std::string_view text);

}  // namespace headrace::recordtool

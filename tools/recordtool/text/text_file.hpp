#pragma once

#include <string>
#include <string_view>

namespace headrace::recordtool {

/// A text file as UTF-8, with "\n" for each line end and no byte-order marks. Throws Error, naming
/// the line, if it is not text in that encoding, and UsageError if iconv does not know that.
std::string decode_text(std::string_view bytes, const std::string& encoding);

/// Without spaces, tabs and line ends at its two ends.
std::string_view trimmed(std::string_view text);

}  // namespace headrace::recordtool

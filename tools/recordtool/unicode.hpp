#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace::recordtool {

/// In Unicode's Normalization Form C, or nothing if `text` is not UTF-8.
std::optional<std::string> to_nfc(std::string_view text);

/// As UTF-8, or nothing if `bytes` are not text in that encoding. Throws UsageError for an encoding
/// that iconv does not know.
std::optional<std::string> to_utf8(std::string bytes, const std::string& encoding);

}  // namespace headrace::recordtool

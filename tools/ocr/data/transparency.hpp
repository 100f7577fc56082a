#pragma once

#include <optional>
#include <string>

namespace headrace::ocr {

/// What is transparent will become white, which hides light letters that have no paper behind them.
/// For a PNG file of such letters, this gives one in which they are dark. Any other file needs no
/// change, or cannot be decoded.
std::optional<std::string> with_light_letters_darkened(const std::string& file);

}  // namespace headrace::ocr

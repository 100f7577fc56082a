#pragma once

// The Unicode bidirectional algorithm, for single lines.

#include <string>
#include <string_view>

namespace headrace {

/// The glyphs that show a line, from left to right: reordered, with brackets mirrored and Arabic
/// letters joined, and without invisible marks. The line's first letter gives its direction.
std::u32string as_displayed(std::u32string_view text);

}  // namespace headrace

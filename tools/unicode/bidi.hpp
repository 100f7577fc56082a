#pragma once

// The Unicode bidirectional algorithm, for single lines.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The glyphs that show a line, from left to right: reordered, with brackets mirrored and Arabic
/// letters joined, and without invisible marks. The line's first letter gives its direction.
std::u32string as_displayed(std::u32string_view text);

/// A character of a reordered text.
struct Placed {
  char32_t character = 0;
  std::size_t source = 0;  ///< Its index before.
};

std::u32string text_of(std::span<const Placed> characters);

/// The order in which one meets a line's characters by going from one end of it to the other.
/// Combining marks stay after their letter. The line is taken to run the way of the scan, unless
/// all its letters run the other way.
struct Scan {
  bool right_to_left = false;

  /// In a part that runs against the scan, a bracket looks like its partner. It becomes that, if
  /// both are in this alphabet.
  std::u32string_view alphabet{};

  std::vector<Placed> of_reading(std::u32string_view text) const;

  /// The way back. Where several texts look the same, it gives one of them.
  std::vector<Placed> to_reading(std::u32string_view scanned) const;
};

}  // namespace headrace

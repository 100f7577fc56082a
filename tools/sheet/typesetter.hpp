#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "sheet/entry.hpp"
#include "typeset/font.hpp"

namespace headrace::sheet {

/// Sets users' text as one line, in which nothing is hidden.
class Typesetter {
 public:
  /// Picks a font for the entries' labels. Throws if none is installed.
  explicit Typesetter(std::span<const Entry> entries);

  /// A line that is wider than `room` is cut short, and ends in dots.
  typeset::Bitmap set(std::string_view text, int size, std::int64_t room = largest_strip.width);

 private:
  typeset::Bitmap set_whole(std::u32string_view text, int size);

  typeset::Font font_;
};

}  // namespace headrace::sheet

#include "sheet/typesetter.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "unicode/bidi.hpp"
#include "unicode/unicode.hpp"

namespace headrace::sheet {
namespace {

std::u32string visible(std::string_view text) {
  constexpr std::size_t more_than_fits = 2000;
  return from_utf8(printable(text.substr(0, more_than_fits))).value();
}

std::u32string escaped(char32_t letter) {
  return from_utf8(fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(letter))).value();
}

/// The mark that gives a line the direction of most of its letters. Its first may be a quotation.
std::u32string direction_mark(std::u32string_view text) {
  const bool is_right_to_left = std::ranges::count(text, Direction::right_to_left, direction_of) >
                                std::ranges::count(text, Direction::left_to_right, direction_of);
  return {is_right_to_left ? U'\u200f' : U'\u200e'};
}

/// Fonts draw the vowel points of Hebrew and Arabic over the glyph that is set next.
std::u32string with_points_first(std::u32string glyphs) {
  const auto is_point = [](char32_t glyph) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(glyph)) == UTF8PROC_CATEGORY_MN;
  };
  for (auto letter = glyphs.begin(); letter != glyphs.end();) {
    const auto next = std::find_if_not(letter + 1, glyphs.end(), is_point);
    if (direction_of(*letter) == Direction::right_to_left) std::rotate(letter, letter + 1, next);
    letter = next;
  }
  return glyphs;
}

std::u32string characters_in(std::span<const Entry> entries) {
  std::u32string characters = U"Aa1×…";
  for (const Entry& entry : entries) {
    characters += as_displayed(visible(entry.label));
    for (const LabelledBox& box : entry.boxes) characters += as_displayed(visible(box.label));
  }
  return characters;
}

}  // namespace

Typesetter::Typesetter(std::span<const Entry> entries)
    : font_(typeset::system_font("sans", characters_in(entries))) {}

typeset::Bitmap Typesetter::set_whole(std::u32string_view text, int size) {
  std::u32string glyphs;
  for (const char32_t glyph : with_points_first(as_displayed(text))) {
    glyphs += font_.has(glyph) ? std::u32string(1, glyph) : escaped(glyph);
  }
  return font_.render(glyphs, {.size = size});
}

// It is cut before it is reordered, so that its end goes, on whichever side that is.
typeset::Bitmap Typesetter::set(std::string_view text, int size, std::int64_t room) {
  std::u32string letters = visible(text);
  const std::u32string mark = direction_mark(letters);
  typeset::Bitmap line = set_whole(mark + letters, size);
  while (line.width > room && !letters.empty()) {
    letters.resize(letters.size() * std::max<std::int64_t>(room, 0) / line.width);
    line = set_whole(mark + letters + U"…", size);
  }
  return line;
}

}  // namespace headrace::sheet

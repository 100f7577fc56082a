#include "sheet/typesetter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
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

std::u32string characters_in(std::span<const Entry> entries) {
  std::u32string characters = U"Aa1×…";
  for (const Entry& entry : entries) {
    characters += visible(entry.label);
    for (const LabelledBox& box : entry.boxes) characters += visible(box.label);
  }
  return characters;
}

}  // namespace

Typesetter::Typesetter(std::span<const Entry> entries)
    : font_(typeset::system_font("sans", characters_in(entries))) {}

typeset::Bitmap Typesetter::set(std::string_view text, int size, std::int64_t room) {
  std::u32string letters;
  for (const char32_t letter : visible(text)) {
    letters += font_.has(letter) ? std::u32string(1, letter) : escaped(letter);
  }
  typeset::Bitmap line = font_.render(letters, {.size = size});
  while (line.width > room && !letters.empty()) {
    letters.resize(letters.size() * std::max<std::int64_t>(room, 0) / line.width);
    line = font_.render(letters + U"…", {.size = size});
  }
  return line;
}

}  // namespace headrace::sheet

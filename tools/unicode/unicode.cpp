#include "unicode/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace headrace {
namespace {

const utf8proc_property_t& properties_of(char32_t character) {
  return *utf8proc_get_property(static_cast<utf8proc_int32_t>(character));
}

bool is_space(char32_t character) {
  const auto category = properties_of(character).category;
  return (character >= U'\t' && character <= U'\r') || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

const utf8proc_uint8_t* as_unsigned(std::string_view bytes) {
  return reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
}

std::string mapped(std::string_view bytes, int options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(as_unsigned(bytes), std::ssize(bytes), &result,
                                             static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return size < 0 ? std::string(bytes) : std::string(result, result + size);
}

bool is_punctuation(char32_t character) {
  const auto category = properties_of(character).category;
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

}  // namespace

std::optional<std::u32string> from_utf8(std::string_view bytes) {
  std::u32string text;
  while (!bytes.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(as_unsigned(bytes), std::ssize(bytes), &character);
    if (size < 0) return std::nullopt;
    text.push_back(static_cast<char32_t>(character));
    bytes.remove_prefix(size);
  }
  return text;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (const char32_t character : text) {
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto size =
        utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), encoded.data());
    bytes.append(encoded.begin(), encoded.begin() + size);
  }
  return bytes;
}

std::u32string composed(std::u32string_view text) {
  return from_utf8(composed(to_utf8(text))).value();
}

std::string composed(std::string_view bytes) {
  const bool is_ascii = std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; });
  return is_ascii ? std::string(bytes) : mapped(bytes, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string folded(std::string_view bytes) {
  std::optional<std::u32string> text =
      from_utf8(mapped(bytes, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  if (!text) return std::string(bytes);
  std::erase_if(*text, [](char32_t c) { return is_space(c) || is_punctuation(c); });
  return to_utf8(*text);
}

std::vector<std::u32string_view> words_of(std::u32string_view text) {
  std::vector<std::u32string_view> words;
  while (!text.empty()) {
    const auto size = static_cast<std::size_t>(std::ranges::find_if(text, is_space) - text.begin());
    if (size > 0) words.push_back(text.substr(0, size));
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return words;
}

Direction direction_of(char32_t character) {
  switch (properties_of(character).bidi_class) {
    case UTF8PROC_BIDI_CLASS_L:
      return Direction::left_to_right;
    case UTF8PROC_BIDI_CLASS_R:
    case UTF8PROC_BIDI_CLASS_AL:
      return Direction::right_to_left;
    default:
      return Direction::neutral;
  }
}

std::string character_name(char32_t character) {
  const std::string number = fmt::format("U+{:04X}", static_cast<std::uint32_t>(character));
  const bool visible = properties_of(character).charwidth > 0 && !is_space(character);
  return visible ? fmt::format("{} ({})", to_utf8({&character, 1}), number) : number;
}

}  // namespace headrace

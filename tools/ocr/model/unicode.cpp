#include "ocr/model/unicode.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace headrace::ocr {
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
  const std::string bytes = to_utf8(text);
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(as_unsigned(bytes), std::ssize(bytes), &result,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (size < 0) throw std::runtime_error(utf8proc_errmsg(size));
  return from_utf8({reinterpret_cast<const char*>(result), static_cast<std::size_t>(size)}).value();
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

}  // namespace headrace::ocr

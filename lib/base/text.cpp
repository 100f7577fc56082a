#include "lib/base/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "lib/base/url.hpp"

namespace headrace {
namespace {

bool rearranges_text(utf8proc_int32_t code) {
  const bool direction_override =
      (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const utf8proc_category_t category = utf8proc_category(code);
  return direction_override || category == UTF8PROC_CATEGORY_CC ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

std::string escape_byte(char byte) {
  if (byte == '\t') return "\\t";
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

}  // namespace

bool is_utf8(std::string_view text) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                            std::ssize(text), nullptr, 0, utf8proc_option_t{}) >= 0;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    if (length > 0 && !rearranges_text(code)) {
      safe += text.substr(0, length);
    } else {
      safe += length > 1 ? fmt::format("\\u{{{:x}}}", code) : escape_byte(text.front());
    }
    text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return safe;
}

std::string in_quotes(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return fmt::format("\"{}\"", printable(text));
  std::size_t end = max_bytes;
  const auto inside_character = [&] { return (static_cast<unsigned char>(text[end]) >> 6U) == 2; };
  while (end > 0 && end + 3 > max_bytes && inside_character()) --end;
  return fmt::format("\"{}\"...", printable(text.substr(0, end)));
}

std::string quoted_list(std::span<const std::string> names) {
  constexpr std::size_t most = 30;
  if (names.empty()) return "none";
  std::string list = in_quotes(names.front());
  for (std::size_t i = 1; i < std::min(names.size(), most); ++i) {
    list += i + 1 == names.size() ? " and " : ", ";
    list += in_quotes(names[i]);
  }
  if (names.size() > most) list += fmt::format(" and {} more", names.size() - most);
  return list;
}

std::string quoted_paths(std::span<const std::string> paths) {
  std::vector<std::string> names;
  for (const std::string& path : paths) names.push_back(without_secrets(path));
  return quoted_list(names);
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  const std::size_t first = number < 0 ? 1 : 0;
  for (std::size_t end = digits.size(); end > first + 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string as_size(std::int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGTPE";
  for (; size >= 999.95; size /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}B", size, prefixes.front());
}

}  // namespace headrace

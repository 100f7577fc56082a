#include "recordtool/text/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <headrace/error.hpp>
#include <memory>
#include <type_traits>

#include "lib/base/text.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {
namespace {

// Appends as much as is valid, and returns whether that was all.
bool append_as_utf8(std::string_view bytes, const std::string& encoding, std::string& text) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw terminal::UsageError(fmt::format(
        "--encoding: {} is not known. `iconv --list` shows those that are.", in_quotes(encoding)));
  }
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> owner(converter,
                                                                                iconv_close);
  char* in = const_cast<char*>(bytes.data());  // iconv only reads it.
  std::size_t unread = bytes.size();
  const auto convert = [&](char** from) {
    std::array<char, 4096> piece;
    char* out = piece.data();
    std::size_t room = piece.size();
    const bool stopped = iconv(converter, from, &unread, &out, &room) == SIZE_MAX && errno != E2BIG;
    text.append(piece.data(), out);
    return !stopped;
  };
  while (unread > 0) {
    if (!convert(&in)) return false;
  }
  return convert(nullptr);  // Some encodings hold the last letter back.
}

// Files that were joined have a byte-order mark at the start of each part.
std::string with_plain_lines(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::size_t end = text.find_first_of("\r\n");
    plain += text.substr(0, end);
    if (end == std::string_view::npos) break;
    plain += '\n';
    text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return plain;
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& encoding) {
  std::string text;
  const bool valid = append_as_utf8(bytes, encoding, text);
  text = with_plain_lines(text);
  // UTF-16 without a byte-order mark passes for UTF-8, but for its zeros.
  const auto zero = std::ranges::find(text, '\0');
  if (valid && zero == text.end() && is_utf8(text)) return text;
  throw Error(fmt::format(
      "it is not {} text{} in line {}. Name its encoding with --encoding, such as windows-1252 or "
      "UTF-16.",
      printable(encoding), zero == text.end() ? "" : ": there is a zero byte",
      with_commas(std::count(text.begin(), zero, '\n') + 1)));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  text = text.substr(0, text.find_last_not_of(blank) + 1);
  return text.substr(std::min(text.find_first_not_of(blank), text.size()));
}

}  // namespace headrace::recordtool

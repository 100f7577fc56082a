#include "recordtool/unicode.hpp"

#include <fmt/core.h>
#include <iconv.h>
#include <utf8proc.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <type_traits>

#include "lib/text.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {

std::optional<std::string> to_nfc(std::string_view text) {
  utf8proc_uint8_t* composed = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &composed, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(composed, std::free);
  if (length < 0) return std::nullopt;
  return std::string(composed, composed + length);
}

std::optional<std::string> to_utf8(std::string bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw terminal::UsageError(fmt::format(
        "--encoding: {} is not known. `iconv --list` shows those that are.", in_quotes(encoding)));
  }
  const std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> owner(converter,
                                                                                iconv_close);
  std::string text(bytes.size() * 4, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &in, &unread, &out, &room);
  if (unread > 0) return std::nullopt;
  iconv(converter, nullptr, nullptr, &out, &room);  // Some encodings hold the last letter back.
  text.resize(text.size() - room);
  return text;
}

}  // namespace headrace::recordtool

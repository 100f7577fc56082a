#include "lib/io/remote/settings.hpp"

#include <curl/curl.h>

#include <cstdlib>
#include <memory>

#include "lib/base/url.hpp"

namespace headrace::remote {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

}  // namespace

std::string web_url(const std::string& text) {
  if (scheme_of(text) != "http" && scheme_of(text) != "https") return {};
  // The query stays as it is, since it may be signed.
  const std::string query(query_of(text));
  const std::string start = text.substr(0, text.size() - query.size());
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  char* text_out = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, start.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE) ||
      curl_url_get(url.get(), CURLUPART_URL, &text_out, 0)) {
    return {};
  }
  return CurlText(text_out, curl_free).get() + query;
}

std::string endpoint_url(const std::string& text) {
  std::string url = web_url(text);
  if (without_secrets(url) != url) return {};
  return url.erase(url.find_last_not_of('/') + 1);
}

std::string escaped(std::string_view text) {
  const std::string copy(text);
  const CurlText result(curl_easy_escape(nullptr, copy.c_str(), static_cast<int>(copy.size())),
                        curl_free);
  if (!result) throw std::bad_alloc();
  return result.get();
}

std::string unescaped(const std::string& text) {
  int size = 0;
  const CurlText result(curl_easy_unescape(nullptr, text.c_str(), 0, &size), curl_free);
  if (!result) throw std::bad_alloc();
  return {result.get(), static_cast<std::size_t>(size)};
}

std::string setting(const char* name) {
  constexpr const char* blanks = " \t\r\n";
  const char* found = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the library sets none.
  std::string value = found ? found : "";
  value.erase(value.find_last_not_of(blanks) + 1);
  return value.erase(0, value.find_first_not_of(blanks));
}

}  // namespace headrace::remote

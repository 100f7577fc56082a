#include "lib/io/remote/settings.hpp"

#include <curl/curl.h>

#include <cstdlib>
#include <memory>

#include "lib/base/url.hpp"

namespace headrace::remote {

std::string web_url(const std::string& text) {
  if (scheme_of(text) != "http" && scheme_of(text) != "https") return {};
  // The query stays as it is, since it may be signed.
  const std::string query(query_of(text));
  const std::string start = text.substr(0, text.size() - query.size());
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  char* escaped = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, start.c_str(), CURLU_ALLOW_SPACE | CURLU_URLENCODE) ||
      curl_url_get(url.get(), CURLUPART_URL, &escaped, 0)) {
    return {};
  }
  return std::unique_ptr<char, void (*)(void*)>(escaped, curl_free).get() + query;
}

std::string setting(const char* name) {
  constexpr const char* blanks = " \t\r\n";
  const char* found = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the library sets none.
  std::string value = found ? found : "";
  value.erase(value.find_last_not_of(blanks) + 1);
  return value.erase(0, value.find_first_not_of(blanks));
}

}  // namespace headrace::remote

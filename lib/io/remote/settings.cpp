#include "lib/io/remote/settings.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "lib/base/url.hpp"

namespace headrace::remote {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

/// A URL as libcurl understands it, which alone decides where a request goes.
class ParsedUrl {
 public:
  bool set(CURLUPart part, const std::string& text, unsigned flags = 0) {
    return curl_url_set(url_.get(), part, text.c_str(), flags) == CURLUE_OK;
  }

  void clear(CURLUPart part) { curl_url_set(url_.get(), part, nullptr, 0); }

  /// Empty if it has none.
  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(url_.get(), part, &text, flags) != CURLUE_OK) return {};
    return CurlText(text, curl_free).get();
  }

  std::string origin() const {
    return fmt::format("{}://{}:{}", get(CURLUPART_SCHEME), in_small_letters(get(CURLUPART_HOST)),
                       get(CURLUPART_PORT, CURLU_DEFAULT_PORT));
  }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> url_{curl_url(), curl_url_cleanup};
};

constexpr unsigned escaping_spaces = CURLU_ALLOW_SPACE | CURLU_URLENCODE;

const char* find_certificates() {
  const char* built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (built_in == nullptr) return nullptr;  // This libcurl has a way of its own.
  // A wheel's libcurl was built elsewhere, so the file that it names is not here.
  for (const char* path : {built_in,
                           "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Arch
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat
                           "/etc/pki/tls/certs/ca-bundle.crt",                   // Its older name
                           "/etc/ssl/ca-bundle.pem"}) {                          // SUSE
    std::error_code unreadable;
    if (std::filesystem::is_regular_file(path, unreadable)) return path;
  }
  return built_in;
}

}  // namespace

std::string web_url(const std::string& text) {
  if (scheme_of(text) != "http" && scheme_of(text) != "https") return {};
  // The query stays as it is, since it may be signed.
  const std::string query(query_of(text));
  const std::string start = text.substr(0, text.size() - query.size());
  ParsedUrl url;
  return url.set(CURLUPART_URL, start, escaping_spaces) ? url.get(CURLUPART_URL) + query : "";
}

std::string endpoint_url(const std::string& text) {
  std::string url = web_url(text);
  if (without_secrets(url) != url) return {};
  return url.erase(url.find_last_not_of('/') + 1);
}

std::string origin_of(const std::string& url) {
  ParsedUrl parsed;
  return parsed.set(CURLUPART_URL, url, CURLU_ALLOW_SPACE) ? parsed.origin() : "";
}

std::string redirected_url(const std::string& url, const std::string& location,
                           const std::string& home) {
  ParsedUrl named;
  ParsedUrl target;
  if (!named.set(CURLUPART_URL, home) || !target.set(CURLUPART_URL, url)) return {};
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD}) target.clear(part);
  if (!target.set(CURLUPART_URL, location, escaping_spaces)) return {};
  if (target.origin() == named.origin() && target.get(CURLUPART_USER).empty()) {
    for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD}) {
      if (const std::string text = named.get(part); !text.empty()) target.set(part, text);
    }
  }
  return target.get(CURLUPART_URL);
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

std::string trimmed(std::string text) {
  constexpr const char* blanks = " \t\r\n";
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

std::string setting(const char* name) {
  const char* found = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the library sets none.
  return trimmed(found ? found : "");
}

const char* system_certificates() {
  static const char* const path = find_certificates();
  return path;
}

}  // namespace headrace::remote

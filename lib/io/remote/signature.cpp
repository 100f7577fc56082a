#include "lib/io/remote/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

namespace headrace::remote {
namespace {

using Digest = std::array<unsigned char, 32>;

Digest sha256(std::string_view text) {
  Digest digest{};
  if (EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1) {
    return digest;
  }
  throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

template <class Key>
Digest hmac_sha256(const Key& key, std::string_view text) {
  Digest digest{};
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
           nullptr) != nullptr) {
    return digest;
  }
  throw std::runtime_error("OpenSSL cannot compute an HMAC");
}

std::string in_hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

/// As in "20130524T000000Z".
std::string time_stamp(std::chrono::system_clock::time_point time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(std::chrono::floor<std::chrono::seconds>(time - day));
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string authorization(std::string_view request, std::string_view header_names,
                          const std::string& stamp, const std::string& region,
                          const Credentials& credentials) {
  const std::array<std::string, 4> scope{stamp.substr(0, 8), region, "s3", "aws4_request"};
  Digest key = hmac_sha256("AWS4" + credentials.secret_key, scope[0]);
  for (std::size_t i = 1; i < scope.size(); ++i) key = hmac_sha256(key, scope[i]);
  const std::string to_sign = fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp,
                                          fmt::join(scope, "/"), in_hex(sha256(request)));
  return fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                     credentials.key_id, fmt::join(scope, "/"), header_names,
                     in_hex(hmac_sha256(key, to_sign)));
}

}  // namespace

std::vector<std::string> signing_headers(std::string_view url, const std::string& region,
                                         const Credentials& credentials,
                                         std::chrono::system_clock::time_point time) {
  url.remove_prefix(url.find("://") + 3);
  const std::size_t slash = url.find('/');
  const std::size_t mark = std::min(url.find('?'), url.size());
  const std::string stamp = time_stamp(time);
  const std::string empty_body = in_hex(sha256(""));
  std::map<std::string, std::string> headers{{"host", std::string(url.substr(0, slash))},
                                             {"x-amz-content-sha256", empty_body},
                                             {"x-amz-date", stamp}};
  if (!credentials.token.empty()) headers["x-amz-security-token"] = credentials.token;

  std::string request = fmt::format("GET\n{}\n{}\n", url.substr(slash, mark - slash),
                                    url.substr(std::min(mark + 1, url.size())));
  std::string names;
  std::vector<std::string> lines;
  for (const auto& [name, value] : headers) {
    request += fmt::format("{}:{}\n", name, value);
    names += names.empty() ? name : ";" + name;
    lines.push_back(fmt::format("{}: {}", name, value));
  }
  request += fmt::format("\n{}\n{}", names, empty_body);
  lines.push_back("authorization: " + authorization(request, names, stamp, region, credentials));
  return lines;
}

}  // namespace headrace::remote

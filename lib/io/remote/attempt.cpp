#include "lib/io/remote/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "lib/base/url.hpp"
#include "lib/io/remote/rate_limits.hpp"
#include "lib/io/remote/settings.hpp"
#include "lib/io/remote/signature.hpp"

namespace headrace::remote {
namespace {

constexpr std::int64_t longest_document = 16'000'000;  // A page of a listing takes up to 4 MB.
constexpr std::size_t longest_error_page = 64'000;

constexpr const char* changed_object =
    "the object changed while it was being read. Start again to read it as it is now.";

struct ContentRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t size = 0;
};

bool take_number_after(std::string_view& text, std::string_view start, std::int64_t& number) {
  if (!text.starts_with(start)) return false;
  const auto [end, error] =
      std::from_chars(text.data() + start.size(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

std::optional<ContentRange> parse_content_range(std::string_view text) {
  ContentRange range;
  const bool is_whole = take_number_after(text, "bytes ", range.first) &&
                        take_number_after(text, "-", range.last) &&
                        take_number_after(text, "/", range.size);
  if (!is_whole || range.first > range.last || range.last >= range.size) return {};
  return range;
}

/// Listings and headers differ in how they quote an ETag.
std::string_view bare_tag(std::string_view tag) {
  if (tag.starts_with("W/")) tag.remove_prefix(2);
  return tag.size() >= 2 && tag.starts_with('"') ? tag.substr(1, tag.size() - 2) : tag;
}

bool differ(const Version& one, const Version& other) {
  return one.size != other.size ||
         (!one.tag.empty() && !other.tag.empty() && bare_tag(one.tag) != bare_tag(other.tag));
}

std::string cannot_make_request(CURLcode result) {
  return fmt::format("libcurl cannot make the request: {}.", curl_easy_strerror(result));
}

/// Of a failure that will not pass. libcurl's detailed messages would name the host.
std::string lasting_trouble(CURLcode result, const Access& access) {
  const char* variable = access.service == Service::s3 ? "AWS_CA_BUNDLE" : "SSL_CERT_FILE";
  switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
      return fmt::format(
          "the server's certificate is not trusted, or is for another host. To trust a private "
          "authority, set {} to its certificate's file.",
          variable);
    case CURLE_SSL_CACERT_BADFILE:
      return fmt::format(
          "the trusted certificates cannot be read. Check {}, or if it is not set, install the "
          "system's ca-certificates.",
          variable);
    case CURLE_UNSUPPORTED_PROTOCOL:
      return "the server does not speak HTTP.";
    case CURLE_URL_MALFORMAT:
      return "the URL, or one that the server redirects to, is not valid.";
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_FAILED_INIT:
    case CURLE_NOT_BUILT_IN:
    case CURLE_SETOPT_OPTION_SYNTAX:
    case CURLE_UNKNOWN_OPTION:
      return cannot_make_request(result);
    default:
      return {};
  }
}

template <class Value>
Value info_of(CURL* handle, CURLINFO name) {
  Value value{};
  curl_easy_getinfo(handle, name, &value);
  return value;
}

}  // namespace

Attempt::Attempt(const Request& request, Reply& reply, const Plan& plan)
    : request_(request), reply_(reply), only_wants_redirect_(plan.only_wants_redirect) {
  set(CURLOPT_URL, plan.url.c_str());
  set(CURLOPT_PATH_AS_IS, access().service == Service::web ? 0L : 1L);
  set(CURLOPT_USERAGENT, "headrace");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, &Attempt::on_body);
  set(CURLOPT_WRITEDATA, this);
  // HTTP/2 would put all ranges on one connection, and stores limit the speed of each.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // Offsets count stored bytes. An object stored with gzip as its encoding is a gzip file, which
  // Cloud Storage would unpack, and send whole, unless we accept it as it is.
  set(CURLOPT_ACCEPT_ENCODING,
      access().service == Service::gcs && request_.range ? "gzip" : "identity");
  set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  if (const std::optional<ByteRange>& range = request_.range; !range) {
    reply_.body.clear();
  } else if (!only_wants_redirect_) {
    set(CURLOPT_RANGE, fmt::format("{}-{}", next_byte(), range->end - 1).c_str());
    set(CURLOPT_BUFFERSIZE, std::clamp<long>(range->end - range->begin, 16 << 10, 256 << 10));
  }
  set_trust();
  set_credentials(plan);
}

template <class Value>
void Attempt::set(CURLoption option, Value value) {
  const CURLcode result = curl_easy_setopt(handle(), option, value);
  if (result == CURLE_OK || !reply_.failure.empty()) return;
  reply_.failure = cannot_make_request(result);
}

void Attempt::set_trust() {
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  const char* system = system_certificates();
  if (system != nullptr) set(CURLOPT_PROXY_CAINFO, system);
  const char* bundle = access().ca_bundle.empty() ? system : access().ca_bundle.c_str();
  if (bundle == nullptr) return;
  set(CURLOPT_CAINFO, bundle);
  // With a folder of certificates as well, libcurl parses the bundle anew for each connection.
  curl_easy_setopt(handle(), CURLOPT_CAPATH, nullptr);
}

void Attempt::set_credentials(const Plan& plan) try {
  std::vector<std::string> lines;
  if (!plan.credentials.key_id.empty()) {
    lines = signing_headers(plan.url, access().region, plan.credentials,
                            std::chrono::system_clock::now());
  } else if (!plan.credentials.token.empty()) {
    lines = {"Authorization: Bearer " + plan.credentials.token};
  }
  for (const std::string& line : lines) {
    curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
} catch (const std::exception& error) {
  reply_.failure = fmt::format("the request cannot be signed: {}.", error.what());
}

std::size_t Attempt::on_body(char* bytes, std::size_t /*one*/, std::size_t size,
                             void* self) noexcept {
  return static_cast<Attempt*>(self)->take({bytes, size}) ? size : 0;
}

bool Attempt::take(std::string_view bytes) {
  last_heard_ = Clock::now();
  if (status_ == 0) check_headers();
  if (status_ >= 300) {
    error_page_ += bytes;
    return error_page_.size() < longest_error_page;
  }
  if (only_wants_redirect_ || !reply_.failure.empty()) return false;
  bytes_taken_ += std::ssize(bytes);
  if (bytes_taken_ > bytes_promised_) {
    refuse_misfit_body();
    return false;
  }
  reply_.body += bytes;
  return true;
}

void Attempt::check_headers() {
  status_ = info_of<long>(handle_.get(), CURLINFO_RESPONSE_CODE);
  if (status_ >= 300 || only_wants_redirect_) return;
  bytes_promised_ = longest_document;
  if (request_.range) check_range();
}

void Attempt::check_range() {
  const auto length = info_of<curl_off_t>(handle_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  std::optional<ContentRange> sent;
  if (status_ == 206) sent = parse_content_range(header("Content-Range"));
  // That is a fair answer if the range takes in the whole object.
  if (status_ == 200 && length >= 0) sent = {0, length - 1, length};
  if (sent) {
    reply_.version = {sent->size, version_tag()};
    bytes_promised_ = sent->last + 1 - sent->first;
  }
  if (sent && request_.version && differ(*request_.version, reply_.version)) {
    refuse(changed_object);
  } else if (!sent || sent->first != next_byte() || sent->last >= request_.range->end) {
    refuse(
        "the server ignores requests for a range of bytes, which reading needs. Use one that "
        "honours them, or copy the file to a disk.");
  } else if (length >= 0 && length != bytes_promised_) {
    refuse_misfit_body();
  }
}

void Attempt::refuse(std::string reason) {
  reply_.failure = std::move(reason);
  reply_.refusal = status_;
}

void Attempt::refuse_misfit_body() {
  refuse(
      "the server sends more or fewer bytes than it should. If it compresses what it sends, turn "
      "that off for these files.");
}

std::string Attempt::header(const char* name) const {
  curl_header* found = nullptr;
  curl_easy_header(handle_.get(), name, 0, CURLH_HEADER, -1, &found);
  return found ? found->value : "";
}

std::string Attempt::version_tag() const {
  if (access().service == Service::gcs) {
    const std::string generation = header("x-goog-generation");
    return is_plain_name(generation) ? generation : "";
  }
  const std::string tag = header("ETag");
  return tag.empty() ? header("Last-Modified") : tag;
}

std::int64_t Attempt::next_byte() const { return request_.range->begin + std::ssize(reply_.body); }

void Attempt::finish(CURLcode result) {
  if (status_ == 0 && result == CURLE_OK) check_headers();  // There was no body.
  if (!reply_.failure.empty()) return;
  const bool is_short = request_.range && status_ < 300 && !has_all_promised();
  if (status_ == 416 && request_.version) {
    refuse(changed_object);
  } else if (is_short && result == CURLE_OK && !header("Content-Encoding").empty()) {
    refuse_misfit_body();
  } else {
    reply_.failure = lasting_trouble(result, access());
  }
}

std::chrono::seconds Attempt::pause_asked() const {
  const std::chrono::seconds retry_after(
      std::clamp<curl_off_t>(info_of<curl_off_t>(handle(), CURLINFO_RETRY_AFTER), 0, INT32_MAX));
  return std::max(retry_after, pause_in_rate_limit(header("RateLimit")));
}

std::chrono::seconds Attempt::pause_asked_of_all() const {
  return status_ == 429 ? pause_asked() : pause_in_rate_limit(header("RateLimit"));
}

}  // namespace headrace::remote

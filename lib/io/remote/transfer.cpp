#include "lib/io/remote/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <random>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/refusal.hpp"
#include "lib/io/remote/signature.hpp"

namespace headrace::remote {
namespace {

constexpr std::int64_t longest_document = 16'000'000;  // A page of a listing takes up to 4 MB.
constexpr std::size_t longest_error_page = 64'000;

/// An attempt that gained this much was no failure.
constexpr std::int64_t worthwhile_gain = 16'000;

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
      return fmt::format("the trusted certificates cannot be read. Check {}.", variable);
    case CURLE_UNSUPPORTED_PROTOCOL:
      return "the server does not speak HTTP, or redirects to a less safe protocol.";
    case CURLE_TOO_MANY_REDIRECTS:
      return "the server redirects in a circle.";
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

Transfer::Transfer(Request request, const Patience& patience)
    : request_(std::move(request)), patience_(patience) {
  if (request_.range) reply_.body.reserve(request_.range->end - request_.range->begin);
}

template <class Value>
void Transfer::set(CURLoption option, Value value) {
  const CURLcode result = curl_easy_setopt(attempt_->handle.get(), option, value);
  if (result == CURLE_OK || !reply_.failure.empty()) return;
  reply_.failure = cannot_make_request(result);
}

CURL* Transfer::begin_attempt() {
  attempt_ = Attempt{.last_heard = Clock::now()};
  attempt_->handle.reset(curl_easy_init());
  set(CURLOPT_URL, request_.address.url.c_str());
  set(CURLOPT_USERAGENT, "headrace");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  set(CURLOPT_WRITEDATA, this);
  // HTTP/2 would put all ranges on one connection, and stores limit the speed of each.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // Offsets count stored bytes. An object stored with gzip as its encoding is a gzip file, which
  // Cloud Storage would unpack, and send whole, unless we accept it as it is.
  set(CURLOPT_ACCEPT_ENCODING, service() == Service::gcs && request_.range ? "gzip" : "identity");
  set(CURLOPT_HTTP_CONTENT_DECODING, 0L);
  if (const std::optional<ByteRange>& range = request_.range) {
    set(CURLOPT_RANGE, fmt::format("{}-{}", next_byte(), range->end - 1).c_str());
    set(CURLOPT_BUFFERSIZE, std::clamp<long>(range->end - range->begin, 16 << 10, 256 << 10));
  } else {
    reply_.body.clear();
  }
  set_trust();
  if (!request_.address.access->key_id.empty()) set_signature();
  if (!reply_.failure.empty()) attempt_.reset();
  return attempt_ ? attempt_->handle.get() : nullptr;
}

void Transfer::set_trust() {
  const Access& access = *request_.address.access;
  const bool is_secure = scheme_of(request_.address.url) == "https";
  set(CURLOPT_PROTOCOLS_STR, is_secure ? "https" : "http,https");
  // libcurl would pass a session token on to other hosts.
  set(CURLOPT_FOLLOWLOCATION, access.service == Service::web ? 1L : 0L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_PATH_AS_IS, access.service == Service::web ? 0L : 1L);

  CURL* handle = attempt_->handle.get();
  if (!access.ca_bundle.empty()) set(CURLOPT_CAINFO, access.ca_bundle.c_str());
  // With a folder of certificates as well, libcurl parses the bundle anew for each connection.
  if (!access.ca_bundle.empty() || info_of<const char*>(handle, CURLINFO_CAINFO)) {
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
}

void Transfer::set_signature() try {
  for (const std::string& line : signing_headers(request_.address.url, *request_.address.access,
                                                 std::chrono::system_clock::now())) {
    curl_slist* longer = curl_slist_append(attempt_->headers.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!attempt_->headers) attempt_->headers.reset(longer);
  }
  set(CURLOPT_HTTPHEADER, attempt_->headers.get());
} catch (const std::exception& error) {
  reply_.failure = fmt::format("the request cannot be signed: {}.", error.what());
}

bool Transfer::has_stalled(Clock::time_point now) const {
  return now - attempt_->last_heard > patience_.longest_silence;
}

std::size_t Transfer::on_body(char* bytes, std::size_t /*one*/, std::size_t size,
                              void* self) noexcept {
  return static_cast<Transfer*>(self)->take({bytes, size}) ? size : 0;
}

bool Transfer::take(std::string_view bytes) {
  Attempt& attempt = *attempt_;
  attempt.last_heard = Clock::now();
  if (attempt.status == 0) check_headers();
  if (attempt.status >= 300) {
    attempt.error_page += bytes;
    return attempt.error_page.size() < longest_error_page;
  }
  if (!reply_.failure.empty()) return false;
  attempt.bytes_taken += std::ssize(bytes);
  if (attempt.bytes_taken > attempt.bytes_promised) {
    refuse_misfit_body();
    return false;
  }
  reply_.body += bytes;
  return true;
}

void Transfer::check_headers() {
  attempt_->status = info_of<long>(attempt_->handle.get(), CURLINFO_RESPONSE_CODE);
  if (attempt_->status >= 300) return;
  attempt_->bytes_promised = longest_document;
  if (request_.range) check_range();
}

void Transfer::check_range() {
  const auto length =
      info_of<curl_off_t>(attempt_->handle.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  std::optional<ContentRange> sent;
  if (attempt_->status == 206) sent = parse_content_range(header("Content-Range"));
  // That is a fair answer if the range takes in the whole object.
  if (attempt_->status == 200 && length >= 0) sent = {0, length - 1, length};
  if (sent) {
    reply_.version = {sent->size, version_tag()};
    attempt_->bytes_promised = sent->last + 1 - sent->first;
  }
  if (sent && request_.version && differ(*request_.version, reply_.version)) {
    refuse(changed_object);
  } else if (!sent || sent->first != next_byte() || sent->last >= request_.range->end) {
    refuse(
        "the server ignores requests for a range of bytes, which reading needs. Use one that "
        "honours them, or copy the file to a disk.");
  } else if (length >= 0 && length != attempt_->bytes_promised) {
    refuse_misfit_body();
  }
}

void Transfer::refuse(std::string reason) {
  reply_.failure = std::move(reason);
  reply_.refusal = attempt_->status;
}

void Transfer::refuse_misfit_body() {
  refuse(
      "the server sends more or fewer bytes than it should. If it compresses what it sends, turn "
      "that off for these files.");
}

std::string Transfer::header(const char* name) const {
  curl_header* found = nullptr;
  curl_easy_header(attempt_->handle.get(), name, 0, CURLH_HEADER, -1, &found);
  return found ? found->value : "";
}

std::string Transfer::version_tag() const {
  if (service() == Service::gcs) {
    const std::string generation = header("x-goog-generation");
    return is_plain_name(generation) ? generation : "";
  }
  const std::string tag = header("ETag");
  return tag.empty() ? header("Last-Modified") : tag;
}

std::int64_t Transfer::next_byte() const { return request_.range->begin + std::ssize(reply_.body); }

std::optional<Clock::duration> Transfer::end_attempt(CURLcode result) {
  if (attempt_->status == 0 && result == CURLE_OK) check_headers();  // There was no body.
  const std::optional<Clock::duration> pause =
      reply_.failure.empty() ? judge(result) : std::nullopt;
  attempt_.reset();
  return pause;
}

std::optional<Clock::duration> Transfer::judge(CURLcode result) {
  const Attempt& attempt = *attempt_;
  if (attempt.status >= 300) {
    const Refusal refusal{attempt.status, attempt.error_page, header("x-amz-bucket-region")};
    if (may_pass(refusal)) {
      return try_again("the server answered " + name_of(refusal), patience_.tries);
    }
    // Not even the first byte of an empty object can be asked for.
    if (attempt.status == 416 && !request_.version) return {};
    refuse(attempt.status == 416 ? changed_object : explain(refusal, request_));
    return {};
  }
  if (request_.range && attempt.status != 0) {
    if (next_byte() == std::min(request_.range->end, reply_.version.size)) return {};
    if (attempt.bytes_taken >= worthwhile_gain) failures_ = 0;
    // A server may limit how much it sends at a time.
    if (attempt.bytes_taken == attempt.bytes_promised) return Clock::duration::zero();
    if (result == CURLE_OK && !header("Content-Encoding").empty()) {
      refuse_misfit_body();
      return {};
    }
  } else if (result == CURLE_OK) {
    return {};
  }
  reply_.failure = lasting_trouble(result, *request_.address.access);
  if (!reply_.failure.empty()) return {};
  const bool finds_no_host =
      result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT;
  return try_again(
      curl_easy_strerror(result == CURLE_OK ? CURLE_PARTIAL_FILE : result),
      finds_no_host && !request_.version ? patience_.tries_to_find_host : patience_.tries);
}

std::optional<Clock::duration> Transfer::try_again(const std::string& trouble, int tries) {
  if (++failures_ >= tries) {
    reply_.failure =
        fmt::format("gave up after {} tries: {}. Check the network and {}.", failures_, trouble,
                    service() == Service::web ? "the server" : "the endpoint");
    return {};
  }
  const Clock::duration most =
      std::min(patience_.first_pause * (1 << (failures_ - 1)), patience_.longest_pause);
  // Ranks that failed together should not come back together.
  std::random_device entropy;
  const Clock::duration pause(
      std::uniform_int_distribution(most.count() / 2, most.count())(entropy));
  const std::chrono::seconds asked(std::clamp<curl_off_t>(
      info_of<curl_off_t>(attempt_->handle.get(), CURLINFO_RETRY_AFTER), 0, INT32_MAX));
  return std::max(pause, std::min<Clock::duration>(asked, patience_.longest_pause_asked));
}

}  // namespace headrace::remote

#include "lib/io/remote/gcs.hpp"

#include <fmt/format.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/credentials.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {
namespace {

std::string gcs_endpoint(const std::string& path) {
  const std::string host = setting("STORAGE_EMULATOR_HOST");
  if (host.empty()) return "https://storage.googleapis.com";
  std::string url = endpoint_url(is_url(host) ? host : "http://" + host);
  if (url.empty()) {
    throw StorageError(path, "STORAGE_EMULATOR_HOST must have the form [http[s]://]HOST[:PORT].");
  }
  // Some of Google's libraries want the API's path in the variable.
  constexpr std::string_view api = "/storage/v1";
  if (url.ends_with(api)) url.resize(url.size() - api.size());
  return url;
}

class GcsBucket final : public Bucket {
 public:
  explicit GcsBucket(const std::string& path) : Bucket(path), endpoint_(gcs_endpoint(path)) {
    std::shared_ptr<Keyring> keyring = users_keyring(path);
    if (!keyring) keyring = vendors_keyring(Service::gcs, endpoint_ + '/' + name());
    access_ = std::make_shared<Access>(
        Access{.service = Service::gcs, .ca_bundle = setting("SSL_CERT_FILE"), .keyring = keyring});
  }

 private:
  std::shared_ptr<const Access> access() const override { return access_; }

  std::string object_url(std::string_view key) const override {
    return fmt::format("{}/download/storage/v1/b/{}/o/{}?alt=media", endpoint_, name(),
                       escaped(key));
  }

  std::string page_url(std::string_view prefix, Depth depth,
                       std::string_view continuation) const override {
    std::string url = fmt::format("{}/storage/v1/b/{}/o?fields={}", endpoint_, name(),
                                  escaped("items(name,size,generation),prefixes,nextPageToken"));
    if (!prefix.empty()) url += "&prefix=" + escaped(prefix);
    if (depth == Depth::this_folder) url += "&delimiter=%2F";
    if (!continuation.empty()) url += "&pageToken=" + escaped(continuation);
    return url;
  }

  std::optional<Listing> parse_page(std::string_view text) const override {
    return parse_gcs_page(text);
  }

  std::string endpoint_;
  std::shared_ptr<const Access> access_;
};

/// Google writes 64-bit numbers as strings, and some emulators do not.
std::optional<std::int64_t> count_in(const nlohmann::json& value) {
  if (!value.is_primitive()) return {};
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  std::int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0) return {};
  return count;
}

}  // namespace

std::unique_ptr<Bucket> gcs_bucket(const std::string& path) {
  return std::make_unique<GcsBucket>(path);
}

std::optional<Listing> parse_gcs_page(std::string_view text) try {
  nlohmann::json page = nlohmann::json::parse(text);
  if (!page.is_object()) return {};
  Listing listing;
  for (const nlohmann::json& item : page["items"]) {
    const std::optional<std::int64_t> size = count_in(item.at("size"));
    const std::optional<std::int64_t> generation = count_in(item.at("generation"));
    if (!size || !generation) return {};
    listing.objects.push_back(
        {item.at("name").get<std::string>(), {*size, std::to_string(*generation)}});
  }
  for (const nlohmann::json& folder : page["prefixes"]) {
    listing.folders.push_back(folder.get<std::string>());
  }
  const nlohmann::json& token = page["nextPageToken"];
  if (!token.is_null() && token != "") listing.continuation = token.get<std::string>();
  return listing;
} catch (const nlohmann::json::exception&) {
  return {};
}

}  // namespace headrace::remote

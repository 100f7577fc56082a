#include "lib/io/remote/s3.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/credentials.hpp"
#include "lib/io/remote/keyring.hpp"
#include "lib/io/remote/registry.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {
namespace {

// The path and the query are sent as a signature needs them: every character escaped that may be,
// and the parameters in the order of their names.
std::string escaped_key(std::string_view key) {
  std::string path;
  for (std::size_t slash = 0; (slash = key.find('/')) != std::string_view::npos;) {
    path += escaped(key.substr(0, slash)) + '/';
    key.remove_prefix(slash + 1);
  }
  return path + escaped(key);
}

/// A listing escapes keys as a form does, with a plus for a space.
std::string unescaped_key(std::string key) {
  std::ranges::replace(key, '+', ' ');
  return unescaped(key);
}

std::string listing_query(std::string_view prefix, Depth depth, std::string_view continuation) {
  std::string query;
  if (!continuation.empty()) query += fmt::format("continuation-token={}&", escaped(continuation));
  if (depth == Depth::this_folder) query += "delimiter=%2F&";
  query += "encoding-type=url&list-type=2";
  if (!prefix.empty()) query += fmt::format("&prefix={}", escaped(prefix));
  return query;
}

std::string either_setting(const char* name, const char* other_name) {
  const std::string value = setting(name);
  return value.empty() ? setting(other_name) : value;
}

/// Null if it has no key.
std::shared_ptr<Keyring> keyring_in_environment(const std::string& path) {
  Credentials given{.key_id = setting("AWS_ACCESS_KEY_ID"),
                    .secret_key = setting("AWS_SECRET_ACCESS_KEY"),
                    .token = setting("AWS_SESSION_TOKEN")};
  if (given.key_id.empty() != given.secret_key.empty()) {
    throw StorageError(path,
                       "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both, "
                       "or neither for a profile or a public bucket.");
  }
  if (!fits_header(given.key_id + given.token)) {
    throw StorageError(path, "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN has a line break in it.");
  }
  return given.key_id.empty() ? nullptr : std::make_shared<Keyring>(std::move(given));
}

std::string endpoint_setting() { return either_setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"); }

std::string region_setting() { return either_setting("AWS_REGION", "AWS_DEFAULT_REGION"); }

/// The regions that servers have told, by region_key().
struct ToldRegion {
  std::string name;
};

std::string region_key(const std::string& path) {
  const std::string root = path.substr(0, path.find('/', path.find("://") + 3));
  return fmt::format("{}\n{}\n{}", endpoint_setting(), region_setting(), root);
}

std::string region_of(const std::string& path) {
  const std::string set = region_setting();
  if (!set.empty() && !is_plain_name(set)) {
    throw StorageError(path, "AWS_REGION or AWS_DEFAULT_REGION is not the name of a region.");
  }
  return Registry<ToldRegion>::use([&](const auto& told) {
    if (const auto found = told.find(region_key(path)); found != told.end()) {
      return found->second.name;
    }
    return set.empty() ? std::string("us-east-1") : set;
  });
}

/// Whether the bucket's name goes in the host, and not in the path.
bool is_virtual_host(const std::string& bucket, const std::string& path) {
  const std::string style = in_small_letters(setting("AWS_S3_ADDRESSING_STYLE"));
  if (style == "virtual" || style == "path") return style == "virtual";
  if (!style.empty() && style != "auto") {
    throw StorageError(path, "AWS_S3_ADDRESSING_STYLE must be virtual, path or auto.");
  }
  // Amazon's certificate covers no name with a dot, and a host has no capitals or underscores.
  return endpoint_setting().empty() &&
         bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

std::string s3_endpoint(const std::string& region, const std::string& path) {
  if (endpoint_setting().empty()) {
    return fmt::format("https://s3.{}.amazonaws.com{}", region,
                       region.starts_with("cn-") ? ".cn" : "");
  }
  std::string url = endpoint_url(endpoint_setting());
  if (!url.empty()) return url;
  throw StorageError(path,
                     "AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL must have the form "
                     "https://HOST[:PORT] or http://HOST[:PORT].");
}

std::string url_of_bucket(const std::string& bucket, const std::string& region,
                          const std::string& path) {
  std::string url = s3_endpoint(region, path);
  if (!is_virtual_host(bucket, path)) return url + '/' + bucket;
  const std::size_t start = url.find("://") + 3;
  const std::string host = url.substr(start, url.find('/', start) - start);
  if (host.starts_with('[') || host.find_first_not_of("0123456789.:") == std::string::npos) {
    throw StorageError(path,
                       "AWS_S3_ADDRESSING_STYLE=virtual needs an endpoint with a host's name, and "
                       "this one has an IP address.");
  }
  return url.insert(start, bucket + '.');
}

class S3Bucket final : public Bucket {
 public:
  explicit S3Bucket(const std::string& path) : Bucket(path) {
    Access access{.service = Service::s3,
                  .ca_bundle = either_setting("AWS_CA_BUNDLE", "SSL_CERT_FILE"),
                  .region = region_of(path),
                  .keyring = users_keyring(path)};
    if (!access.keyring) access.keyring = keyring_in_environment(path);
    url_ = url_of_bucket(name(), access.region, path);
    if (!access.keyring) access.keyring = vendors_keyring(Service::s3, url_);
    access_ = std::make_shared<Access>(std::move(access));
  }

 private:
  std::shared_ptr<const Access> access() const override { return access_; }

  std::string object_url(std::string_view key) const override {
    return fmt::format("{}/{}", url_, escaped_key(key));
  }

  std::string page_url(std::string_view prefix, Depth depth,
                       std::string_view continuation) const override {
    return fmt::format("{}/?{}", url_, listing_query(prefix, depth, continuation));
  }

  std::optional<Listing> parse_page(std::string_view text) const override {
    return parse_s3_page(text);
  }

  std::shared_ptr<const Access> access_;
  std::string url_;
};

}  // namespace

std::unique_ptr<Bucket> s3_bucket(const std::string& path) {
  return std::make_unique<S3Bucket>(path);
}

void note_region(const std::string& path, const std::string& region) {
  Registry<ToldRegion>::use([&](auto& told) { told[region_key(path)].name = region; });
}

std::optional<Listing> parse_s3_page(std::string_view text) {
  pugi::xml_document document;
  const bool is_xml = document.load_buffer(text.data(), text.size());
  const pugi::xml_node page = document.child("ListBucketResult");
  if (!is_xml || !page) return {};

  const bool is_escaped = page.child_value("EncodingType") == std::string_view("url");
  const auto key = [&](const char* written) {
    return is_escaped ? unescaped_key(written) : written;
  };
  Listing listing;
  for (const pugi::xml_node object : page.children("Contents")) {
    listing.objects.push_back(
        {key(object.child_value("Key")),
         {std::max(object.child("Size").text().as_llong(), 0LL), object.child_value("ETag")}});
  }
  for (const pugi::xml_node folder : page.children("CommonPrefixes")) {
    listing.folders.push_back(key(folder.child_value("Prefix")));
  }
  if (page.child("IsTruncated").text().as_bool()) {
    listing.continuation = page.child_value("NextContinuationToken");
  }
  return listing;
}

}  // namespace headrace::remote

#include "lib/io/remote/s3.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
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

Access access_in_environment(const std::string& path) {
  Access access{.service = Service::s3,
                .ca_bundle = either_setting("AWS_CA_BUNDLE", "SSL_CERT_FILE"),
                .region = either_setting("AWS_REGION", "AWS_DEFAULT_REGION"),
                .key_id = setting("AWS_ACCESS_KEY_ID"),
                .secret_key = setting("AWS_SECRET_ACCESS_KEY"),
                .session_token = setting("AWS_SESSION_TOKEN")};
  if (access.region.empty()) access.region = "us-east-1";
  if (!is_plain_name(access.region)) {
    throw StorageError(path, "AWS_REGION or AWS_DEFAULT_REGION is not the name of a region.");
  }
  if (access.key_id.empty() != access.secret_key.empty()) {
    throw StorageError(path,
                       "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both, "
                       "or neither for a public bucket.");
  }
  if ((access.key_id + access.session_token).find_first_of("\r\n") != std::string::npos) {
    throw StorageError(path, "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN has a line break in it.");
  }
  return access;
}

std::string url_at_amazon(const std::string& bucket, const std::string& region) {
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // The certificate covers no name with a dot, and a host has no capitals or underscores.
  const bool fits_host =
      bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  return fits_host ? fmt::format("https://{}.{}", bucket, host)
                   : fmt::format("https://{}/{}", host, bucket);
}

std::string url_of_bucket(const std::string& bucket, const Access& access,
                          const std::string& path) {
  const std::string endpoint = either_setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
  if (endpoint.empty()) return url_at_amazon(bucket, access.region);
  const std::string url = endpoint_url(endpoint);
  if (url.empty()) {
    throw StorageError(path,
                       "AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL must have the form "
                       "https://HOST[:PORT] or http://HOST[:PORT].");
  }
  return url + '/' + bucket;
}

class S3Bucket final : public Bucket {
 public:
  explicit S3Bucket(const std::string& path)
      : Bucket(path),
        access_(std::make_shared<Access>(access_in_environment(path))),
        url_(url_of_bucket(name(), *access_, path)) {}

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

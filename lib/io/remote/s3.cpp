#include "lib/io/remote/s3.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/download.hpp"
#include "lib/io/remote/settings.hpp"

namespace headrace::remote {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

// The path and the query are sent as a signature needs them: every character escaped that may be,
// and the parameters in the order of their names.
std::string escaped(std::string_view text) {
  const std::string copy(text);
  const CurlText result(curl_easy_escape(nullptr, copy.c_str(), static_cast<int>(copy.size())),
                        curl_free);
  if (!result) throw std::bad_alloc();
  return result.get();
}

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
  int size = 0;
  const CurlText result(curl_easy_unescape(nullptr, key.c_str(), 0, &size), curl_free);
  if (!result) throw std::bad_alloc();
  return {result.get(), static_cast<std::size_t>(size)};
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
  Access access{.is_s3 = true,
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
  const std::string url = web_url(endpoint);
  if (url.empty() || without_secrets(url) != url) {
    throw StorageError(path,
                       "AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL must have the form "
                       "https://HOST[:PORT] or http://HOST[:PORT].");
  }
  return url + (url.ends_with('/') ? "" : "/") + bucket;
}

}  // namespace

Bucket::Bucket(const std::string& path) {
  constexpr std::size_t start = std::string_view("s3://").size();
  const std::string name = path.substr(start, path.find('/', start) - start);
  if (!is_plain_name(name)) {
    throw StorageError(path,
                       "the form is s3://BUCKET/KEY. The bucket's name takes no pattern, and "
                       "credentials and the endpoint come from the AWS environment variables.");
  }
  root_ = path.substr(0, start) + name + '/';
  access_ = std::make_shared<Access>(access_in_environment(path));
  url_ = url_of_bucket(name, *access_, path);
}

std::string_view Bucket::key_of(std::string_view path) const {
  return path.substr(std::min(root_.size(), path.size()));
}

Address Bucket::address_of(const std::string& path) const {
  return {path, fmt::format("{}/{}", url_, escaped_key(key_of(path))), access_};
}

std::vector<ListedObject> Bucket::list(const std::string& prefix, Depth depth) const {
  std::vector<ListedObject> objects;
  std::set<std::string> continuations;
  for (std::string next; continuations.insert(next).second;) {
    const std::string url = fmt::format("{}/?{}", url_, listing_query(key_of(prefix), depth, next));
    const Download download({.address = {prefix, url, access_}});
    pugi::xml_document document;
    const bool is_xml = document.load_buffer(download.body().data(), download.body().size());
    const pugi::xml_node page = document.child("ListBucketResult");
    if (!is_xml || !page) break;

    const bool is_escaped = page.child_value("EncodingType") == std::string_view("url");
    for (const pugi::xml_node object : page.children("Contents")) {
      const std::string key = object.child_value("Key");
      objects.push_back(
          {root_ + (is_escaped ? unescaped_key(key) : key),
           {std::max(object.child("Size").text().as_llong(), 0LL), object.child_value("ETag")}});
    }
    if (!page.child("IsTruncated").text().as_bool()) return objects;
    next = page.child_value("NextContinuationToken");
  }
  throw StorageError(prefix,
                     "the server gives no whole listing in S3's format (ListObjectsV2). Check "
                     "that the endpoint is the store's S3 API.");
}

}  // namespace headrace::remote

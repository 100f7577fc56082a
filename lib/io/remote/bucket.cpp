#include "lib/io/remote/bucket.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/base/storage_error.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/download.hpp"

namespace headrace::remote {

Bucket::Bucket(const std::string& path) {
  const std::size_t start = path.find("://") + 3;
  name_ = path.substr(start, path.find('/', start) - start);
  if (!is_plain_name(name_)) {
    throw StorageError(path, fmt::format("the form is {}://BUCKET/KEY. The bucket's name takes no "
                                         "pattern, credentials or endpoint.",
                                         scheme_of(path)));
  }
  root_ = path.substr(0, start) + name_ + '/';
}

std::string_view Bucket::key_of(std::string_view path) const {
  return path.substr(std::min(root_.size(), path.size()));
}

Address Bucket::address_of(const std::string& path) const {
  return {path, object_url(key_of(path)), access()};
}

Listing Bucket::list(const std::string& prefix, Depth depth) const {
  Listing all;
  std::set<std::string> continuations;
  for (std::string next; continuations.insert(next).second;) {
    const Download download({.address = {prefix, page_url(key_of(prefix), depth, next), access()}});
    std::optional<Listing> page = parse_page(download.body());
    if (!page) break;
    std::ranges::move(page->objects, std::back_inserter(all.objects));
    std::ranges::move(page->folders, std::back_inserter(all.folders));
    if (!page->continuation) return all;
    next = *page->continuation;
  }
  throw StorageError(
      prefix, fmt::format("the server gives no whole listing. Check that the endpoint speaks {}.",
                          access()->service == Service::s3 ? "S3's API, with ListObjectsV2"
                                                           : "Cloud Storage's JSON API"));
}

}  // namespace headrace::remote

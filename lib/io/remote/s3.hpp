#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

struct ListedObject {
  std::string path;
  Version version;
};

/// An S3 bucket, with the endpoint, region and credentials that the environment gives.
class Bucket {
 public:
  /// From any s3:// URL in it. Throws StorageError for a name or settings that cannot work.
  explicit Bucket(const std::string& path);

  Address address_of(const std::string& path) const;

  /// The objects whose URLs start with `prefix`, from all pages.
  std::vector<ListedObject> list(const std::string& prefix, Depth depth) const;

 private:
  std::string_view key_of(std::string_view path) const;

  std::string root_;  // "s3://NAME/"
  std::shared_ptr<const Access> access_;
  std::string url_;
};

}  // namespace headrace::remote

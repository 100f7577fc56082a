#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/remote/request.hpp"

namespace headrace::remote {

struct ListedObject {
  std::string key;
  Version version;
};

/// A listing, or one page of it.
struct Listing {
  std::vector<ListedObject> objects{};
  std::vector<std::string> folders{};  ///< Each is the start of some keys, up to and with a slash.
  std::optional<std::string> continuation{};  ///< What asks for the next page, if there is one.
};

/// A bucket at some store, with the settings that the environment gave when this was made.
class Bucket {
 public:
  Bucket(const Bucket&) = delete;
  Bucket& operator=(const Bucket&) = delete;
  virtual ~Bucket() = default;

  /// As in "s3://NAME/". An object's URL is this and its key.
  const std::string& root() const { return root_; }

  Address address_of(const std::string& path) const;

  /// All that has a URL which starts with `prefix`, from all pages.
  Listing list(const std::string& prefix, Depth depth) const;

 protected:
  /// From any URL in it. Throws StorageError if that has no valid name for a bucket.
  explicit Bucket(const std::string& path);

  const std::string& name() const { return name_; }

 private:
  virtual std::shared_ptr<const Access> access() const = 0;
  virtual std::string object_url(std::string_view key) const = 0;
  virtual std::string page_url(std::string_view prefix, Depth depth,
                               std::string_view continuation) const = 0;
  virtual std::optional<Listing> parse_page(std::string_view text) const = 0;

  std::string_view key_of(std::string_view path) const;

  std::string name_;
  std::string root_;
};

}  // namespace headrace::remote

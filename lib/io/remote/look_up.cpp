#include "lib/io/remote/look_up.hpp"

#include <map>
#include <optional>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/address.hpp"
#include "lib/io/remote/s3.hpp"

namespace headrace::remote {
namespace {

/// Asks for an object's first byte. A presigned URL allows no HEAD request, and this also shows
/// whether the server honours ranges.
class Probe {
 public:
  explicit Probe(const std::string& path)
      : address_(address_of(path)), download_({.address = address_, .range = ByteRange{0, 1}}) {}

  long refusal() const { return download_.wait().refusal; }

  /// Throws StorageError at any failure.
  std::shared_ptr<const Object> object() const {
    download_.body();
    return std::make_shared<Object>(address_, download_.wait().version);
  }

 private:
  Address address_;
  Download download_;
};

}  // namespace

Found look_up(const std::string& url, const LookUpOptions& options) {
  const Probe object(url);
  std::optional<Probe> index;
  if (options.with_index) index.emplace(index_path(url));
  // If it is no prefix either, its listing tells a refusal from an absence.
  if (options.may_be_prefix && (object.refusal() == 403 || object.refusal() == 404)) return {};
  Found found{.object = object.object()};
  // Servers refuse what they lack in many ways, such as a 403 for one who may not list.
  if (index && index->refusal() == 0) found.index = index->object();
  return found;
}

std::vector<Found> list(const std::string& prefix, Depth depth) {
  const Bucket bucket(prefix);
  std::map<std::string, std::shared_ptr<const Object>> objects;
  for (auto& [path, version] : bucket.list(prefix, depth)) {
    // Consoles make keys that end in a slash, to stand for folders.
    if (path.ends_with('/') || !path.starts_with(prefix)) continue;
    objects[path] = std::make_shared<Object>(bucket.address_of(path), std::move(version));
  }
  std::vector<Found> found;
  for (const auto& [path, object] : objects) {
    const auto index = objects.find(index_path(path));
    found.push_back({object, index == objects.end() ? nullptr : index->second});
  }
  return found;
}

}  // namespace headrace::remote

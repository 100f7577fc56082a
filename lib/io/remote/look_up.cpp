#include "lib/io/remote/look_up.hpp"

#include <map>
#include <optional>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/address.hpp"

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

bool means_absent(long refusal, Absence absence) {
  if (refusal == 403) return absence == Absence::if_missing_or_denied;
  return (refusal == 404 || refusal == 410) && absence != Absence::is_error;
}

}  // namespace

Found look_up(const std::string& url, const LookUpOptions& options) {
  const Probe object(url);
  std::optional<Probe> index;
  if (options.with_index) index.emplace(index_path(url));
  if (means_absent(object.refusal(), options.absence)) return {};
  Found found{.object = object.object()};
  // Servers refuse what they lack in many ways, such as a 403 for one who may not list.
  if (index && index->refusal() == 0) found.index = index->object();
  return found;
}

std::vector<Found> list(const std::string& prefix, Depth depth) {
  const std::unique_ptr<Bucket> bucket = bucket_of(prefix);
  std::map<std::string, std::shared_ptr<const Object>> objects;
  for (auto& [key, version] : bucket->list(prefix, depth).objects) {
    const std::string path = bucket->root() + key;
    // Consoles make keys that end in a slash, to stand for folders.
    if (path.ends_with('/') || !path.starts_with(prefix)) continue;
    objects[path] = std::make_shared<Object>(bucket->address_of(path), std::move(version));
  }
  std::vector<Found> found;
  for (const auto& [path, object] : objects) {
    const auto index = objects.find(index_path(path));
    found.push_back({object, index == objects.end() ? nullptr : index->second});
  }
  return found;
}

std::vector<std::string> list_folders(const std::string& prefix) {
  const std::unique_ptr<Bucket> bucket = bucket_of(prefix);
  std::vector<std::string> names;
  for (const std::string& folder : bucket->list(prefix, Depth::this_folder).folders) {
    const std::string path = bucket->root() + folder;
    if (!path.starts_with(prefix)) continue;
    const std::string rest = path.substr(prefix.size());
    if (std::string name = rest.substr(0, rest.find('/')); !name.empty()) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace headrace::remote

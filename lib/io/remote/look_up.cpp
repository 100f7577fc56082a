#include "lib/io/remote/look_up.hpp"

#include <map>
#include <optional>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/address.hpp"
#include "lib/io/remote/keyring.hpp"
#include "lib/io/remote/s3.hpp"

namespace headrace::remote {
namespace {

/// Asks for an object's first byte. A presigned URL allows no HEAD request, and this also shows
/// whether the server honours ranges.
class Probe {
 public:
  Probe(const std::string& path, bool is_optional)
      : address_(address_of(path)),
        download_({.address = address_, .range = ByteRange{0, 1}, .is_optional = is_optional}) {}

  long refusal() const { return download_.wait().refusal; }

  /// Whether it was refused with other credentials than those that served `other`.
  bool deserves_another_try(const Probe& other) const {
    const bool is_absent = refusal() == 404 || refusal() == 410;
    return refusal() != 0 && !is_absent && credentials() != other.credentials();
  }

  /// Throws StorageError at any failure.
  std::shared_ptr<const Object> object() const {
    download_.body();
    return std::make_shared<Object>(address_, download_.wait().version);
  }

 private:
  std::pair<std::string, std::string> credentials() const {
    const Credentials& sent = download_.wait().grant->credentials;
    return {sent.key_id, sent.token};
  }

  Address address_;
  Download download_;
};

bool means_absent(long refusal, Absence absence) {
  if (refusal == 403) return absence == Absence::if_missing_or_denied;
  return (refusal == 404 || refusal == 410) && absence != Absence::is_error;
}

Found probe_object(const std::string& url, const LookUpOptions& options) {
  const Probe object(url, /*is_optional=*/false);
  std::optional<Probe> index;
  if (options.with_index) index.emplace(index_path(url), /*is_optional=*/true);
  if (means_absent(object.refusal(), options.absence)) return {};
  Found found{.object = object.object()};
  if (index && index->deserves_another_try(object)) {
    index.emplace(index_path(url), /*is_optional=*/true);
  }
  // Servers refuse what they lack in many ways, such as a 403 for one who may not list.
  if (index && index->refusal() == 0) found.index = index->object();
  return found;
}

/// Asks again if the server answers that the URL's bucket is in another region.
template <class Ask>
auto in_right_region(const std::string& url, const Ask& ask) {
  try {
    return ask();
  } catch (const WrongRegion& error) {
    note_region(url, error.region());
    return ask();
  }
}

Listing listing_of(const std::string& prefix, Depth depth) {
  return in_right_region(prefix, [&] { return bucket_of(prefix)->list(prefix, depth); });
}

}  // namespace

Found look_up(const std::string& url, const LookUpOptions& options) {
  return in_right_region(url, [&] { return probe_object(url, options); });
}

std::vector<Found> list(const std::string& prefix, Depth depth) {
  Listing listing = listing_of(prefix, depth);
  const std::unique_ptr<Bucket> bucket = bucket_of(prefix);
  std::map<std::string, std::shared_ptr<const Object>> objects;
  for (auto& [key, version] : listing.objects) {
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
  for (const std::string& folder : listing_of(prefix, Depth::this_folder).folders) {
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

#include "lib/io/remote/catalog.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/address.hpp"
#include "lib/io/remote/remote.hpp"
#include "lib/io/remote/s3.hpp"

namespace headrace::remote {
namespace {

/// Null for an object that is known to be absent.
using Entry = std::shared_ptr<const Object>;

struct Catalog {
  /// Never destroyed, because a pipeline in a static variable may still run while others go.
  static Catalog& instance() {
    static Catalog& catalog = *new Catalog;
    return catalog;
  }

  Catalog() {
    const auto unlock = [] { instance().mutex.unlock(); };
    pthread_atfork([] { instance().mutex.lock(); }, unlock, unlock);
  }

  std::optional<Entry> find(const std::string& path) {
    const std::lock_guard lock(mutex);
    const auto found = entries.find(path);
    return found == entries.end() ? std::nullopt : std::optional(found->second);
  }

  Entry note(const std::string& path, Entry entry) {
    const std::lock_guard lock(mutex);
    return entries[path] = std::move(entry);
  }

  std::mutex mutex;
  std::unordered_map<std::string, Entry> entries;
};

/// Asks for an object's first byte. A presigned URL allows no HEAD request, and this also shows
/// whether the server honours ranges.
class Probe {
 public:
  explicit Probe(const std::string& path)
      : address_(address_of(path)), download_({.address = address_, .range = ByteRange{0, 1}}) {}

  long refusal() const { return download_.wait().refusal; }

  /// Throws StorageError at any failure.
  Entry note_object() const {
    download_.body();
    return Catalog::instance().note(address_.path,
                                    std::make_shared<Object>(address_, download_.wait().version));
  }

  /// Servers refuse what they lack in many ways, such as a 403 for one who may not list.
  Entry note_object_or_absence() const {
    return refusal() == 0 ? note_object() : Catalog::instance().note(address_.path, nullptr);
  }

 private:
  Address address_;
  Download download_;
};

}  // namespace

Object::Object(Address address, Version version)
    : address_(std::move(address)), version_(std::move(version)) {}

std::shared_ptr<const Download> Object::download(ByteRange range) const {
  return std::make_shared<Download>(Request{address_, range, version_});
}

std::int64_t Object::tail_begin() const { return std::max<std::int64_t>(size() - 256, 0); }

std::shared_ptr<const Download> Object::tail() const {
  std::unique_lock lock(Catalog::instance().mutex);
  if (tail_ && !tail_->is_lost()) return tail_;
  lock.unlock();
  std::shared_ptr<const Download> started = download({tail_begin(), size()});
  lock.lock();
  return tail_ = std::move(started);
}

std::shared_ptr<const Object> known_object(const std::string& path) {
  return Catalog::instance().find(path).value_or(nullptr);
}

std::shared_ptr<const Object> object_at(const std::string& path) {
  const Entry known = known_object(path);
  return known ? known : Probe(path).note_object();
}

bool exists(const std::string& url) {
  const std::optional<Entry> known = Catalog::instance().find(url);
  return (known ? *known : Probe(url).note_object_or_absence()) != nullptr;
}

bool look_up(const std::string& url, bool with_index) {
  const Probe object(url);
  std::optional<Probe> index;
  if (with_index) index.emplace(index_path(url));
  // It may yet be a prefix. If not, its listing tells a refusal from an absence.
  if (scheme_of(url) == "s3" && (object.refusal() == 403 || object.refusal() == 404)) return false;
  object.note_object();
  if (index) index->note_object_or_absence();
  return true;
}

std::vector<std::string> list(const std::string& prefix, Depth depth) {
  const Bucket bucket(prefix);
  std::vector<std::string> paths;
  std::unordered_map<std::string, Entry> entries;
  for (auto& [path, version] : bucket.list(prefix, depth)) {
    // Consoles make keys that end in a slash, to stand for folders.
    if (path.ends_with('/') || !path.starts_with(prefix)) continue;
    entries[path] = std::make_shared<Object>(bucket.address_of(path), std::move(version));
    if (!path.ends_with(".idx")) entries.try_emplace(index_path(path));
    paths.push_back(std::move(path));
  }
  for (auto& [path, entry] : entries) Catalog::instance().note(path, std::move(entry));
  return paths;
}

}  // namespace headrace::remote

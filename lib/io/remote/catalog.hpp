#pragma once

// What listings and look-ups have told, so that opening a file costs no round trip. It lasts as
// long as the process, and each listing or look-up replaces what it covers.

#include <cstdint>
#include <memory>
#include <string>

#include "lib/io/remote/download.hpp"

namespace headrace::remote {

/// One version of an object. Any thread may call it.
class Object {
 public:
  Object(Address address, Version version);

  const std::string& path() const { return address_.path; }
  std::int64_t size() const { return version_.size; }

  /// Of a range that has bytes, and lies within the object.
  std::shared_ptr<const Download> download(ByteRange range) const;

  /// The last few bytes are fetched once and kept, because fingerprints and the check for cut files
  /// ask for them on every pass. The object must not be empty.
  std::int64_t tail_begin() const;
  std::shared_ptr<const Download> tail() const;

 private:
  Address address_;
  Version version_;
  mutable std::shared_ptr<const Download> tail_;  // Under the catalog's mutex.
};

/// Null if the object is unknown or absent. It never waits.
std::shared_ptr<const Object> known_object(const std::string& path);

/// Looks it up if need be. Throws StorageError if it is absent.
std::shared_ptr<const Object> object_at(const std::string& path);

}  // namespace headrace::remote

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "lib/io/remote/download.hpp"

namespace headrace::remote {

/// One version of an object. Any thread may call it, and it takes no lock.
class Object {
 public:
  Object(Address address, Version version);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  const std::string& path() const { return address_.path; }
  const Version& version() const { return version_; }
  std::int64_t size() const { return version_.size; }

  /// Of a range that has bytes, and lies within the object.
  std::shared_ptr<const Download> download(ByteRange range) const;

  /// The last few bytes are fetched once and kept, because the check for cut files asks for those
  /// of an index on every pass. The object must not be empty.
  std::int64_t tail_begin() const;
  const Download& tail() const;

 private:
  struct Tail;

  Address address_;
  Version version_;
  mutable std::atomic<Tail*> tail_ = nullptr;
};

/// An object, and the index beside it. Either is null if there is none.
struct Found {
  std::shared_ptr<const Object> object{};
  std::shared_ptr<const Object> index{};
};

}  // namespace headrace::remote

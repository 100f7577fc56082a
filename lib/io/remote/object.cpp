#include "lib/io/remote/object.hpp"

#include <algorithm>
#include <utility>

namespace headrace::remote {

struct Object::Tail {
  std::shared_ptr<const Download> download;
  Tail* earlier;  // It was lost, but another thread may still look at it.
};

Object::Object(Address address, Version version)
    : address_(std::move(address)), version_(std::move(version)) {
  // No cache can then answer with an earlier one, and a bucket with versions keeps serving this
  // one.
  if (address_.access->service == Service::gcs && !version_.tag.empty()) {
    address_.url += "&generation=" + version_.tag;
  }
}

Object::~Object() {
  for (Tail* tail = tail_; tail != nullptr;) delete std::exchange(tail, tail->earlier);
}

std::shared_ptr<const Download> Object::download(ByteRange range) const {
  return std::make_shared<Download>(Request{address_, range, version_});
}

std::int64_t Object::tail_begin() const { return std::max<std::int64_t>(size() - 256, 0); }

const Download& Object::tail() const {
  Tail* latest = tail_;
  if (latest != nullptr && !latest->download->is_lost()) return *latest->download;
  auto started = std::make_unique<Tail>(Tail{download({tail_begin(), size()}), latest});
  if (tail_.compare_exchange_strong(latest, started.get())) latest = started.release();
  return *latest->download;
}

}  // namespace headrace::remote

#pragma once

#include <atomic>
#include <memory>

namespace headrace {

/// What `place` points to, having made it if need be.
template <class T, class Make>
const T& make_once(std::atomic<const T*>& place, const Make& make) {
  const T* known = place.load();
  if (known != nullptr) return *known;
  std::unique_ptr<const T> made(new T(make()));
  return place.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

/// A value that is made on first use, and then shared by all threads. It has no lock, which a
/// forked child could inherit held. In return, threads that race may each make one.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const T& get(const Make& make) const {
    return make_once(value_, make);
  }

 private:
  mutable std::atomic<const T*> value_ = nullptr;
};

/// The process's one T. Unlike a static variable it takes no lock to make, and it is never
/// destroyed, so a pipeline may run on while the program exits.
template <class T>
const T& lasting() {
  static constinit std::atomic<const T*> value = nullptr;
  return make_once(value, [] { return T(); });
}

}  // namespace headrace

#pragma once

#include <pthread.h>

#include <map>
#include <mutex>
#include <string>

namespace headrace::remote {

/// What the process remembers by name, for any thread. It is never destroyed, and a forked child
/// gets it whole and unlocked. Each `Value` has one.
template <class Value>
class Registry {
 public:
  /// Calls `work` with the map, under its lock.
  template <class Work>
  static auto use(const Work& work) {
    static_cast<void>(&watches_forks);  // A template has only the members that are used.
    const std::lock_guard lock(mutex);
    if (values == nullptr) values = new std::map<std::string, Value>;
    return work(*values);
  }

 private:
  static void lock() { mutex.lock(); }
  static void unlock() { mutex.unlock(); }

  static inline constinit std::mutex mutex;
  static inline constinit std::map<std::string, Value>* values = nullptr;
  static inline const int watches_forks = pthread_atfork(lock, unlock, unlock);
};

}  // namespace headrace::remote

#pragma once

// Waiting for the network: how to interrupt it, and how to do it for many files at once.

#include <cstddef>
#include <functional>
#include <span>
#include <stop_token>
#include <string>

namespace headrace {

/// While it lasts, `stop` ends this thread's waits for the network with Cancelled. The token goes
/// with the thread, because pipelines share files, and users' functions open them too.
class Interruptible {
 public:
  explicit Interruptible(std::stop_token stop);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// The innermost one's token on this thread, or one that never stops.
  static std::stop_token token();

 private:
  std::stop_token stop_;
  const std::stop_token* outer_;
};

/// Calls `work` with each path's number: in turn if all are local, and otherwise on many threads,
/// so that round trips overlap. The first failure ends the others' waits, and is thrown.
void for_each_path(std::span<const std::string> paths,
                   const std::function<void(std::size_t number)>& work);

}  // namespace headrace

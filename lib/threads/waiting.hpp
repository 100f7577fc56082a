#pragma once

// Waiting for the network: how to interrupt it, and how to do it for many files at once.

#include <cstddef>
#include <functional>
#include <stop_token>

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

/// Calls `work` with the number of each of `files`, of which `remote_files` are on servers. Many
/// threads do that, so that round trips and seeks overlap. A failure ends the others' waits, and
/// that of the lowest number is thrown.
void overlap_waits(std::size_t files, std::size_t remote_files,
                   const std::function<void(std::size_t number)>& work);

}  // namespace headrace

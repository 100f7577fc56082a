#pragma once

#include <cstddef>
#include <functional>
#include <semaphore>

namespace headrace {

/// Runs the reads of a RandomAccess. What is in the page cache is read in turn. Once reads turn out
/// to wait, the rest are put in flight together. Any thread may call it.
class OverlappedReads {
 public:
  explicit OverlappedReads(bool always_wait) : always_wait_(always_wait) {}

  /// Calls `read` with runs of the numbers below `size`. Runs of one may be on other threads.
  void run(std::size_t size,
           const std::function<void(std::size_t first, std::size_t count)>& read) const;

 private:
  using Semaphore = std::counting_semaphore<>;

  bool always_wait_;
  mutable Semaphore waiting_calls_{2};  // Each has up to 64 reads in flight.
};

}  // namespace headrace

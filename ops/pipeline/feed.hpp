#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <mutex>

#include "lib/threads/read_ahead.hpp"
#include "ops/pipeline/driver.hpp"

namespace headrace {

/// A pipeline that runs on a thread of its own, so that whoever waits for it can stop waiting, and
/// lose nothing. It reads a little ahead, unless its rows cannot be had again. Any thread may call
/// it. Only making and destroying it can wait for a user's function.
class Feed {
 public:
  enum class Outcome : std::uint8_t { element, end, not_yet };

  Feed(const Dataset& dataset, const IterateOptions& options);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  /// Never waits. Throws the pipeline's failure after the elements that came before it. `out` is
  /// taken for its memory.
  Outcome take(Element& out);

  /// After Outcome::not_yet: true once take() is worth another try.
  bool wait_for_element(std::chrono::milliseconds longest);

  /// Just after the last element taken.
  Bookmark mark() const;
  std::string encode(const Bookmark& place);

  void cancel();
  Run& run() { return driver_.run(); }

 private:
  class Fetched;

  Driver driver_;
  std::mutex encoding_;
  std::atomic<bool> is_cancelled_ = false;

  Coordinator own_thread_;
  Executor executor_{own_thread_, 1};
  std::optional<ReadAhead> ahead_;

  mutable std::mutex mutex_;
  Bookmark mark_;
  const Job* last_ = nullptr;  // Once it has been taken.
};

}  // namespace headrace

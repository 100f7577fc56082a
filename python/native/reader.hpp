#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <headrace/dataset.hpp>
#include <mutex>
#include <optional>
#include <stop_token>

#include "ops/engine/driver.hpp"

namespace headrace::python {

/// A pipeline that runs on a thread of its own, so that whoever waits for it can stop waiting, and
/// lose nothing. To spare that thread a wake-up for each element it reads a little ahead, unless
/// its rows cannot be had again. Any thread may call it.
class Reader {
 public:
  enum class Outcome : std::uint8_t { element, end, not_yet };

  /// The body of its thread. It returns once the pipeline has ended, failed or been cancelled.
  void run(const Dataset& dataset, const IterateOptions& options);

  /// Throws what Dataset::iterate() did. Until it is true, only cancel() and wait_for_stop() work.
  bool wait_until_open(std::chrono::milliseconds longest);

  /// Never waits. Throws the pipeline's failure after the elements that came before it.
  Outcome take(Element& out);

  /// After Outcome::not_yet: true once take() is worth another try.
  bool wait_for_element(std::chrono::milliseconds longest);

  /// Just after the last element taken.
  Position position() const;
  std::string encode(const Position& position);

  void cancel() { stop_.request_stop(); }
  bool wait_for_stop(std::chrono::milliseconds longest);

  Stats stats() { return pipeline_->run().monitor.stats(); }
  std::uint64_t seed() { return pipeline_->run().seed; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Fetched {
    Element element{};
    Position after{};
    std::int64_t bytes = 0;
  };

  void open(const Dataset& dataset, const IterateOptions& options);
  void read_all();
  void hand_over(Fetched fetched);
  bool is_below_half() const;

  std::optional<Driver> pipeline_;
  std::stop_source stop_;
  std::mutex encoding_;

  // Never held while calling the pipeline, so it may be taken with the GIL.
  mutable std::mutex mutex_;
  std::condition_variable for_takers_;
  std::condition_variable for_thread_;
  std::deque<Fetched> ahead_;
  std::int64_t bytes_ahead_ = 0;
  Position position_;
  Position end_;
  std::exception_ptr failure_;
  bool is_open_ = false;
  bool is_awaited_ = false;  // A taker found nothing, and nothing has come since.
  bool has_stopped_ = false;
  bool has_told_end_ = false;
};

}  // namespace headrace::python

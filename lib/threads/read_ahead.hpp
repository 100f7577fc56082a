#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "lib/threads/executor.hpp"

namespace headrace {

/// Some items on their way to a consumer: rows, batches or a stretch of a file. A job is used again
/// and again, and keeps its memory.
class Job {
 public:
  virtual ~Job() = default;

  /// Decides which items it has, up to `most`. Jobs are filled one at a time, in order.
  virtual void fill(std::int64_t most) = 0;

  /// Makes them, while other jobs do the same.
  virtual void work() {}

  // These four start afresh before each fill().
  std::int64_t size = 0;
  std::int64_t bytes = 0;
  bool has_work = false;
  bool is_last = false;

  /// The source may wait for each item, so none should wait with it, nor be asked for in vain.
  bool source_may_wait = false;

  /// What ended fill() after `size` items, or work() with none. No job follows.
  std::exception_ptr failure;
};

struct ReadAheadOptions {
  std::function<std::unique_ptr<Job>()> make_job{};
  int max_threads = 1;  ///< 0 for all that the executor has.
  std::int64_t max_bytes = INT64_MAX;
  std::optional<std::int64_t> max_items{};

  /// Without that, how many jobs there may be for each producer, at first. If the consumer reads in
  /// bursts and the stage may deepen, it gets more.
  int jobs_a_producer = 2;
  bool may_deepen = false;

  // Handing over a job can cost a wake-up, some microseconds. Jobs grow up to these bounds, which
  // make that negligible and keep what is in flight within the processor's cache.
  std::int64_t fewest_job_items = 1;
  std::int64_t job_items = 128;
  std::int64_t job_bytes = std::int64_t{256} << 10;
  double job_seconds = 400e-6;

  /// The work is to fetch items of unknown size. Its waiting then does not count towards
  /// job_seconds, and the first job runs alone.
  bool is_fetching = false;

  /// For jobs too small to be worth a wake-up each: producers rest until half have been taken.
  bool refills_in_bursts = false;

  bool source_may_wait = false;    ///< As in Job, until the first has said.
  bool waits_to_be_asked = false;  ///< From such a source, nothing is read before it is wanted.

  std::stop_source stop{std::nostopstate};  ///< Stopped on destruction, to interrupt the jobs.
  std::function<void(double fill)> on_take{};
  std::function<void(double cpu_seconds)> on_work{};
};

/// The one way in which anything runs ahead or in parallel: file reading, row-changing ops,
/// batching, prefetch, the Python loop and GPU staging are all this.
///
/// Producers fill jobs in turn, work on them side by side, and the consumer takes them in order.
/// It always admits one job, however large. Sizes follow the clock, and must not affect the output.
class ReadAhead {
 public:
  ReadAhead(Executor& executor, ReadAheadOptions options);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  /// Waits for the jobs that are under way.
  ~ReadAhead();

  /// Gives back the last job, and returns the next. There must be one. The caller is a producer
  /// itself whenever it would otherwise wait for work that nobody has started.
  Job& take();

  /// The same for a caller that must not get caught in a job. Null if none is ready yet.
  Job* try_take();

  /// Whether one has become ready for try_take(). Any thread may call it.
  bool wait_for_job(std::chrono::milliseconds longest);

  /// Starts producing before the first job is asked for.
  void start();

  /// Lets the last job be filled again, sooner than the next take would.
  void give_back();

 private:
  struct Gate;
  struct Queued;
  using Lock = std::unique_lock<std::mutex>;

  void recycle_current();
  void prepare_to_take();
  Job& pop();
  bool has_next() const;
  bool can_produce() const;
  void offer_work();
  void produce(Lock& lock);
  Queued& start_job();
  void set_bytes(Queued& queued, std::int64_t bytes);
  void finish_job(Queued& queued, double seconds);

  Executor& executor_;
  ReadAheadOptions options_;
  const int most_producers_;

  // All under the gate's mutex.
  const std::shared_ptr<Gate> gate_;
  std::deque<std::unique_ptr<Queued>> queue_;
  std::vector<std::unique_ptr<Queued>> spare_;
  std::unique_ptr<Queued> current_;
  std::size_t depth_;
  std::int64_t job_items_ = 1;
  std::int64_t job_bytes_ = 0;
  std::int64_t items_ahead_ = 0;
  std::int64_t bytes_ahead_ = 0;
  std::int64_t items_taken_ = 0;
  int producers_ = 0;
  bool is_filling_ = false;
  bool is_asked_ = false;
  bool has_ended_ = false;
  bool has_finished_a_job_ = false;
  bool source_may_wait_;
  bool was_full_ = false;
};

}  // namespace headrace

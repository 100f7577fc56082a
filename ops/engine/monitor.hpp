#pragma once

// Statistics. A clock read costs as much as a whole row, so no row is timed. Instead each thread of
// control notes which stage it is in, and a sampler looks now and then.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/pipeline.hpp>
#include <list>
#include <mutex>
#include <stop_token>
#include <string>

#include "lib/core/internals.hpp"

namespace headrace {

class Monitor;

/// The totals of one op, over all its passes.
struct Stage {
  Stage(std::string stage_name, std::size_t stage_position)
      : name(std::move(stage_name)), position(stage_position) {}

  void note_fill(double fill) {
    fill_sum.fetch_add(fill, std::memory_order_relaxed);
    fill_count.fetch_add(1, std::memory_order_relaxed);
  }

  const std::string name;
  const std::size_t position;  // Among its consumer's inputs.
  std::atomic<int> most_threads = 1;
  std::atomic<std::int64_t> errors = 0;
  std::atomic<double> fill_sum = 0;
  std::atomic<std::int64_t> fill_count = 0;

  // Under the monitor's mutex.
  std::list<Stage> inputs;
  std::int64_t rows = 0;  // Of the meters that have gone.
  std::int64_t bytes = 0;
  double seconds = 0;
};

/// A chain of calls that one thread runs at a time, and the stage that it is in.
class Activity {
 public:
  /// Charges the activity's time to `stage`, or to nobody, until it goes.
  class Visit {
   public:
    Visit(Activity& activity, Stage* stage)
        : activity_(activity), outer_(activity.stage_.load(std::memory_order_relaxed)) {
      activity_.stage_.store(stage, std::memory_order_release);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { activity_.stage_.store(outer_, std::memory_order_release); }

   private:
    Activity& activity_;
    Stage* outer_;
  };

  explicit Activity(Monitor& monitor);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

 private:
  friend class Monitor;

  // A cache line to itself, since it is written for every row.
  alignas(64) std::atomic<Stage*> stage_ = nullptr;
  Monitor& monitor_;
  std::list<const Activity*>::iterator entry_;
};

/// Counts a stage's rows for one caller at a time, so without locked instructions.
class Meter {
 public:
  Meter(Monitor& monitor, Stage& stage);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  /// Counts some rows. `size_of(i)` gives the size of the i-th of them.
  template <class SizeOf>
  void count(std::size_t rows, const SizeOf& size_of) {
    const std::int64_t before = rows_.load(std::memory_order_relaxed);
    const std::int64_t after = before + static_cast<std::int64_t>(rows);
    while (next_to_measure_ <= after) {
      const std::int64_t number = std::max(next_to_measure_, before + 1);
      if (number > after) break;
      measure(number, size_of(number - before - 1));
    }
    rows_.store(after, std::memory_order_relaxed);
  }

  /// Counts all the rows in a batch.
  void count_batch(const Element& batch, std::int64_t rows);

 private:
  friend class Monitor;

  void measure(std::int64_t number, std::int64_t row_bytes);
  std::int64_t bytes() const { return bytes_ + (rows_ - rows_measured_) * row_bytes_; }

  std::atomic<std::int64_t> rows_ = 0;
  std::int64_t next_to_measure_ = 0;
  std::atomic<std::int64_t> rows_measured_ = 0;  // Those that bytes_ covers.
  std::atomic<std::int64_t> bytes_ = 0;
  std::atomic<std::int64_t> row_bytes_ = 0;
  Monitor& monitor_;
  Stage& stage_;
  std::list<const Meter*>::iterator entry_;
};

/// One pipeline's stages, activities and meters. Any thread may call it.
class Monitor {
 public:
  /// The consumer of the last op.
  Stage& root() { return root_; }

  /// Finds or adds an input's stage. The datasets that an op makes as it runs all have one
  /// position, and share a stage for each op name.
  Stage& input_of(Stage& consumer, std::size_t position, const std::string& name);

  /// The body of the sampling thread.
  void sample_until(const std::stop_token& stop);

  void note_parallel_work(double cpu_seconds) {
    parallel_seconds_.fetch_add(cpu_seconds, std::memory_order_relaxed);
  }

  Stats stats() const;

 private:
  friend class Activity;
  friend class Meter;
  struct Report;

  mutable std::mutex mutex_;
  Stage root_{"", 0};
  std::atomic<double> parallel_seconds_ = 0;
  std::list<const Activity*> activities_;
  std::list<const Meter*> meters_;
};

}  // namespace headrace

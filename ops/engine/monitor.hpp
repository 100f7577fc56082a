#pragma once

// Statistics. A clock read costs as much as a whole row, so no row is timed. Instead each thread of
// control notes which stage it is in, and a sampler looks now and then.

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
class Lane {
 public:
  /// Charges the lane's time to `stage`, or to nobody, until it goes.
  class Visit {
   public:
    Visit(Lane& lane, Stage* stage)
        : lane_(lane), outer_(lane.stage_.load(std::memory_order_relaxed)) {
      lane_.stage_.store(stage, std::memory_order_release);
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { lane_.stage_.store(outer_, std::memory_order_release); }

   private:
    Lane& lane_;
    Stage* outer_;
  };

  explicit Lane(Monitor& monitor);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

 private:
  friend class Monitor;

  // A cache line to itself, since it is written for every row.
  alignas(64) std::atomic<Stage*> stage_ = nullptr;
  Monitor& monitor_;
  std::list<const Lane*>::iterator entry_;
};

/// Counts a stage's rows for one caller at a time, so without locked instructions.
class Meter {
 public:
  Meter(Monitor& monitor, Stage& stage);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  void count(const Element& row) {
    const std::int64_t rows = rows_.load(std::memory_order_relaxed) + 1;
    rows_.store(rows, std::memory_order_relaxed);
    if (rows >= next_to_measure_) measure(row);
  }

  /// Counts all the rows in a batch.
  void count(const Element& batch, std::int64_t rows);

 private:
  friend class Monitor;

  void measure(const Element& row);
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

/// One pipeline's stages, lanes and meters. Any thread may call it.
class Monitor {
 public:
  /// The consumer of the last op.
  Stage& root() { return root_; }

  /// Finds or adds an input's stage. The datasets that an op makes as it runs all have one
  /// position, and share a stage for each op name.
  Stage& input_of(Stage& consumer, std::size_t position, const std::string& name);

  /// The body of the sampling thread.
  void sample_until(const std::stop_token& stop);

  Stats stats() const;

 private:
  friend class Lane;
  friend class Meter;
  struct Report;

  mutable std::mutex mutex_;
  Stage root_{"", 0};
  std::list<const Lane*> lanes_;
  std::list<const Meter*> meters_;
};

}  // namespace headrace

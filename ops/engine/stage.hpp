#pragma once

// The parts that every op which reads ahead is made of.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <vector>

#include "lib/threads/read_ahead.hpp"
#include "ops/engine/row.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// A job whose items are rows, with errors in their places among them.
class RowJob : public Job {
 public:
  /// The first `size` are in use. The rest are kept for their memory.
  std::vector<Row> rows;

  /// The row after those in use.
  Row& spare_row();

  /// As RowIterator::read, for the rows from `delivered` on. There must be one.
  std::size_t deliver(std::span<Row> out);

  bool is_used_up() const { return delivered == static_cast<std::size_t>(size); }

  std::size_t delivered = 0;
};

/// A ReadAhead within a pipeline: it has the run's threads and memory limit, shows in statistics,
/// and interrupts its producers when the pipeline stops or it is destroyed.
class ParallelStage {
 public:
  explicit ParallelStage(const Scope& scope);

  /// For what is opened to be read by the jobs' fill().
  const Scope& producers_scope() const { return producers_; }

  void start(ReadAheadOptions options);

  /// Waits for the jobs under way. Call it before anything that they use is destroyed.
  void close() { ahead_.reset(); }

  /// The job whose turn it is, or null at the end. Throws a job's failure after its items.
  template <class Kind>
  Kind* current() {
    if (!current_) advance();
    return static_cast<Kind*>(current_);
  }

  /// Ends the current job's turn.
  void finish_job();

  /// Calls `task` as a job's part, so that it is interrupted and timed.
  void run(Activity& activity, const std::function<void()>& task) const;
  void fill(const std::function<void()>& task) { run(filling_, task); }

 private:
  void advance();

  const Scope& scope_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_outer_stop_;
  Activity filling_;
  Scope producers_;
  std::optional<ReadAhead> ahead_;
  Job* current_ = nullptr;
  std::exception_ptr failure_;
  bool has_ended_ = false;
};

}  // namespace headrace

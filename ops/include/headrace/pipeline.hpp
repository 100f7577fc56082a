#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/element.hpp>
#include <headrace/export.hpp>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace headrace {

class Dataset;

struct IterateOptions {
  /// Decides all that is random. Without one, it is the seed in `resume`, or else a fresh one.
  std::optional<std::uint64_t> seed{};

  /// The most background threads, or 0 for the CPUs that this process may use. It never changes
  /// the output.
  int threads = 0;

  /// A position from Pipeline::save(). One that is empty, damaged, or from another dataset or seed
  /// is an error.
  std::optional<std::string> resume{};

  /// The most that each stage may hold in rows read ahead. It always admits one row. The default is
  /// 64 MiB, or 1/32 of a container's memory limit if that is less.
  std::optional<std::int64_t> read_ahead_bytes{};

  /// Each epoch has another order and other draws, also from ops with seeds of their own. Without
  /// one, it is the epoch in `resume`, or else 0.
  std::optional<std::int64_t> epoch{};

  /// Lets `resume` be from a run with another batch size or other mixture weights, or from after a
  /// short last batch of a run that is now longer. It goes on with the next row not yet delivered.
  bool allow_changes = false;

  /// False runs the ops one by one, as they are written: see Dataset::explain(). That is slower,
  /// and changes neither the output nor the meaning of a position.
  bool rewrite = true;
};

struct ExplainOptions {
  int threads = 0;  ///< These are as in IterateOptions.
  bool rewrite = true;
};

/// What one op of a pipeline has done so far, rows read ahead and replayed included.
struct StageStats {
  std::string name{};       ///< As in "batch(32)".
  int depth = 0;            ///< 0 for the last op, 1 for its inputs, and so on.
  std::int64_t rows = 0;    ///< Elements that it has produced.
  std::int64_t bytes = 0;   ///< In those elements. Past 1,024 small rows, estimated from 1 in 31.
  std::int64_t errors = 0;  ///< Bad rows that it has passed on or, for ignore_errors, skipped.

  /// Time in this op itself, without its inputs or waiting for them, summed over threads. It is
  /// sampled every 4 ms.
  double seconds = 0;

  /// For an op that reads ahead, how full its buffer was on average, from 0 to 1.
  std::optional<double> buffer_fill{};

  bool running = false;  ///< A thread is in it now. This finds a function that never returns.
};

struct Stats {
  std::vector<StageStats> stages{};  ///< The last op first, and each op before its inputs.

  /// The stage with the most time for each thread that it can use. Empty before the first sample.
  std::string bottleneck{};

  /// The CPU time of the work that any number of threads can do at once.
  double parallel_seconds = 0;
};

/// Prints a table.
HEADRACE_API std::ostream& operator<<(std::ostream& out, const Stats& stats);

/// One run through a Dataset. Use it from one thread at a time, except for cancel() and stats().
/// Its threads start when first needed, and are joined when it ends, fails or is destroyed.
class HEADRACE_API Pipeline {
 public:
  class iterator;  // NOLINT(readability-identifier-naming): the standard library's spelling.

  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  /// Fetches the next element, or returns false at the end. Passing the same `out` each time lets
  /// its memory be reused. Once a call has thrown, every later one throws the same error.
  bool next(Element& out);

  /// A loop continues from the element after the last one fetched. Each element lasts until the
  /// next is fetched, unless it is moved out.
  iterator begin();
  static std::default_sentinel_t end() { return {}; }

  /// The position just after the last element fetched, for IterateOptions::resume. It works after
  /// an error or cancel() too. Throws Error if a source cannot replay, as a queue cannot.
  std::string save() const;

  /// Makes the running or next fetch throw Cancelled, once any user's function has returned.
  void cancel();

  Stats stats() const;

  /// The seed given, resumed or drawn.
  std::uint64_t seed() const;

 private:
  friend class Dataset;
  class State;

  Pipeline(const Dataset& dataset, const IterateOptions& options);
  State& state() const;

  std::shared_ptr<State> state_;
};

class HEADRACE_API Pipeline::iterator {
 public:
  using value_type = Element;
  using difference_type = std::ptrdiff_t;

  Element& operator*() const { return *element_; }
  Element* operator->() const { return element_; }
  iterator& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return element_ == nullptr; }

 private:
  friend class Pipeline;
  iterator(std::shared_ptr<State> state, Element* element)
      : state_(std::move(state)), element_(element) {}

  std::shared_ptr<State> state_;
  Element* element_;
};

}  // namespace headrace

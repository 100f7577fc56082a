#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <headrace/queue.hpp>
#include <headrace/random.hpp>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "lib/base/checks.hpp"
#include "lib/base/seed.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/stacker.hpp"
#include "lib/core/values.hpp"
#include "lib/threads/forks.hpp"

namespace headrace {

struct QueueDesign {
  std::string name;
  std::int64_t capacity;
  Schema schema;
  std::optional<Padding> padding{};
  std::int64_t kept_back = 0;
  std::optional<Random> random{};
};

class QueueState : public std::enable_shared_from_this<QueueState> {
 public:
  static Queue make(QueueDesign design) {
    check_argument(design.name, "capacity", design.capacity, 1);
    check_argument(design.name, "min_after_dequeue", design.kept_back, 0, design.capacity - 1);
    return Queue(std::make_shared<QueueState>(std::move(design)));
  }

  explicit QueueState(QueueDesign design)
      : design_(std::move(design)), stacker_(design_.name, design_.schema, design_.padding) {}

  void add_producer(bool is_a_copy) {
    if (process_ < 0) process_ = fork_depth();
    const Lock lock = acquire();
    if (closed_ && !is_a_copy)
      throw Error(design_.name, "the queue is closed, so it takes no new producer.");
    ++producers_;
    had_producer_ = true;
  }

  void remove_producer(bool is_failing) noexcept {
    if (is_inherited()) return;
    const std::lock_guard lock(mutex_);
    --producers_;
    if (is_failing && !closed_) {
      closed_ = true;
      lost_producer_ = true;
    }
    wake_all();
  }

  void close(std::exception_ptr failure) {
    if (is_inherited()) return;
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return;
    failure_ = std::move(failure);
    wake_all();
  }

  void put(Element& row, const WaitOptions& options) {
    as_op(design_.name, [&] { conform(row, design_.schema); });
    Lock lock = acquire();
    wait(has_room_, lock, options, [this] { return closed_ || std::ssize(rows_) < room(); });
    if (closed_) throw Cancelled(design_.name, "the queue is closed.");
    rows_.push_back(std::move(row));
    if (!needs_.empty() && std::ssize(rows_) >= *needs_.begin()) has_rows_.notify_all();
  }

  /// Takes `most` rows, or from a closed queue at least `fewest`, or none. Nothing leaves the queue
  /// until all are there, so a timeout loses nothing.
  std::vector<Element> take(std::int64_t fewest, std::int64_t most, const WaitOptions& options) {
    check_argument(design_.name, "count", most, 1);
    Lock lock = acquire();
    wait_for_rows(lock, most + design_.kept_back, options);
    if (std::ssize(rows_) < fewest) {
      if (failure_) std::rethrow_exception(failure_);
      if (lost_producer_)
        throw Error(design_.name, "a producer was ended by an exception, so rows are missing.");
      return {};
    }
    std::vector<Element> taken(std::min(most, std::ssize(rows_)));
    for (Element& row : taken) {
      if (design_.random) swap(rows_.front(), rows_[design_.random->below(std::ssize(rows_))]);
      swap(row, rows_.front());
      rows_.pop_front();
    }
    has_room_.notify_all();
    return taken;
  }

  std::optional<Element> take_batch(std::int64_t fewest, std::int64_t most,
                                    const WaitOptions& options) {
    std::vector<Element> rows = take(fewest, most, options);
    if (rows.empty()) return {};
    Element batch;
    Stacker(stacker_).stack(rows, batch);  // A copy, so that consumers stack at the same time.
    return batch;
  }

  std::int64_t size() {
    const Lock lock = acquire();
    return std::ssize(rows_);
  }

  const Schema& schema() const { return design_.schema; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// Whether its producers are in a process that this one was forked from. Nothing can come from
  /// them, and one may have held the lock.
  bool is_inherited() const { return process_ >= 0 && process_ != fork_depth(); }

  Lock acquire() {
    if (!is_inherited()) return Lock(mutex_);
    throw Error(design_.name, "a queue cannot go on across a fork. Make it in the child.");
  }

  /// The queue stretches for a consumer who needs more than it holds.
  std::int64_t room() const {
    return std::max(design_.capacity, needs_.empty() ? 0 : *needs_.rbegin());
  }

  void wake_all() {
    has_rows_.notify_all();
    has_room_.notify_all();
  }

  void wait_for_rows(Lock& lock, std::int64_t needed, const WaitOptions& options) {
    if (!had_producer_ && !closed_) {
      throw Error(design_.name,
                  "the queue has no producer, so no row could ever come. Make a QueueRunner, or "
                  "call producer(), before dequeuing.");
    }
    const auto need = needs_.insert(needed);
    if (needed > design_.capacity) has_room_.notify_all();
    try {
      wait(has_rows_, lock, options,
           [&] { return closed_ || producers_ == 0 || std::ssize(rows_) >= needed; });
    } catch (...) {
      needs_.erase(need);
      throw;
    }
    needs_.erase(need);
    // It is a consumer who closes a queue with no producers, so that one producer can finish while
    // the next is still being set up.
    closed_ |= producers_ == 0;
  }

  template <class Condition>
  void wait(std::condition_variable_any& signal, Lock& lock, const WaitOptions& options,
            Condition is_met) const {
    constexpr std::chrono::milliseconds longest = std::chrono::years(100);  // More would overflow.
    const auto timeout = std::clamp(options.timeout.value_or(longest), -longest, longest);
    if (is_met() || signal.wait_for(lock, options.stop, timeout, is_met)) return;
    if (options.stop.stop_requested()) throw Cancelled(design_.name, "the wait was stopped.");
    throw Timeout(design_.name,
                  fmt::format("gave up after {} ms, with {} in the queue.",
                              with_commas(timeout.count()), counted(std::ssize(rows_), "row")));
  }

  QueueDesign design_;
  const Stacker stacker_;

  std::atomic<int> process_ = -1;  // The fork depth of its first producer.
  std::mutex mutex_;
  std::condition_variable_any has_rows_;
  std::condition_variable_any has_room_;
  std::deque<Element> rows_;
  std::multiset<std::int64_t> needs_;  // The rows that each waiting consumer needs to see.
  std::int64_t producers_ = 0;
  bool had_producer_ = false;
  bool lost_producer_ = false;
  bool closed_ = false;
  std::exception_ptr failure_;
};

Producer::Producer(std::shared_ptr<QueueState> state) : state_(std::move(state)) {}

Producer::Producer(const Producer& other) : state_(other.state_) {
  if (state_) state_->add_producer(true);
}

Producer::Producer(Producer&& other) noexcept : state_(std::move(other.state_)) {}

Producer& Producer::operator=(Producer other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Producer::~Producer() {
  if (state_) state_->remove_producer(std::uncaught_exceptions() > exceptions_at_start_);
}

QueueState& Producer::state() const {
  if (!state_) throw Error("this Producer has been moved from.");
  return *state_;
}

void Producer::enqueue(Element&& row, const WaitOptions& wait) const { state().put(row, wait); }

void Producer::close(std::exception_ptr failure) const { state().close(std::move(failure)); }

// Consumers share a second count on the state, whose end closes the queue.
Queue::Queue(const std::shared_ptr<QueueState>& state)
    : state_(state.get(), [state](QueueState* /*same*/) { state->close(nullptr); }) {}

Producer Queue::producer() const {
  state_->add_producer(false);
  return Producer(state_->shared_from_this());
}

std::optional<Element> Queue::dequeue(const WaitOptions& wait) const {
  std::vector<Element> rows = state_->take(1, 1, wait);
  if (rows.empty()) return {};
  return std::move(rows.front());
}

std::optional<Element> Queue::dequeue_many(std::int64_t count, const WaitOptions& wait) const {
  return state_->take_batch(count, count, wait);
}

std::optional<Element> Queue::dequeue_up_to(std::int64_t count, const WaitOptions& wait) const {
  return state_->take_batch(1, count, wait);
}

void Queue::close() const { state_->close(nullptr); }

std::int64_t Queue::size() const { return state_->size(); }

const Schema& Queue::schema() const { return state_->schema(); }

Queue fifo_queue(std::int64_t capacity, const QueueOptions& options) {
  return QueueState::make({.name = "fifo_queue", .capacity = capacity, .schema = options.schema});
}

Queue random_shuffle_queue(std::int64_t capacity, std::int64_t min_after_dequeue,
                           const RandomShuffleQueueOptions& options) {
  return QueueState::make({.name = "random_shuffle_queue",
                           .capacity = capacity,
                           .schema = options.schema,
                           .kept_back = min_after_dequeue,
                           .random = Random(seed_or_fresh(options.seed))});
}

Queue padding_fifo_queue(std::int64_t capacity, const PaddingQueueOptions& options) {
  return QueueState::make(
      {.name = "padding_fifo_queue",
       .capacity = capacity,
       .schema = options.schema,
       .padding = Padding{options.padded_shapes, options.padding_values, options.add_lengths}});
}

}  // namespace headrace

#pragma once

// Bounded queues between threads, for code that produces its own data. Any thread may call any
// method, and copies are handles on the same queue.

#include <chrono>
#include <cstdint>
#include <exception>
#include <headrace/element.hpp>
#include <headrace/error.hpp>
#include <headrace/export.hpp>
#include <headrace/padding.hpp>
#include <headrace/schema.hpp>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

namespace headrace {

class QueueState;

/// A wait ran out of time. The queue is as it was, and so is a row that was to be enqueued.
class HEADRACE_API Timeout : public Error {
 public:
  using Error::Error;
};

struct WaitOptions {
  std::optional<std::chrono::milliseconds> timeout{};  ///< Then the call throws Timeout.
  std::stop_token stop{};                              ///< If stopped, the call throws Cancelled.
};

/// The right to add rows to a queue. When the last producer has gone, the queue closes. One that
/// goes because of an exception fails the queue, so that it cannot pass for the end of the data.
class HEADRACE_API Producer {
 public:
  Producer(const Producer& other);
  Producer(Producer&& other) noexcept;
  Producer& operator=(Producer other) noexcept;
  ~Producer();

  /// Waits for room. Throws Cancelled if the queue is closed, and Error if the row does not fit the
  /// queue's schema.
  void enqueue(Element&& row, const WaitOptions& wait = {}) const;
  void enqueue(const Element& row, const WaitOptions& wait = {}) const {
    enqueue(Element(row), wait);
  }

  /// Closes the queue for all producers. Consumers get the rows that are left, and then `failure`
  /// if there is one, or else the end. On a closed queue it does nothing.
  void close(std::exception_ptr failure = nullptr) const;

 private:
  friend class Queue;
  explicit Producer(std::shared_ptr<QueueState> state);
  QueueState& state() const;

  std::shared_ptr<QueueState> state_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

/// The consumers' end. When the last one has gone, the queue closes.
///
/// A dequeue waits only while some producer exists. On a queue that never had one it throws Error,
/// so make the producers or runners before the consumers start.
class HEADRACE_API Queue {
 public:
  // A moved-from Queue stays usable, because moving copies the handle.
  Queue(const Queue&) = default;
  Queue& operator=(const Queue&) = default;
  ~Queue() = default;

  /// Throws Error if the queue is closed.
  Producer producer() const;

  /// A row, or nothing once the queue is closed and empty.
  std::optional<Element> dequeue(const WaitOptions& wait = {}) const;

  /// A batch of exactly `count` rows, or nothing once the queue is closed with fewer, which stay in
  /// it. `count` may be more than the capacity.
  std::optional<Element> dequeue_many(std::int64_t count, const WaitOptions& wait = {}) const;

  /// The same, but the last rows of a closed queue make a short batch.
  std::optional<Element> dequeue_up_to(std::int64_t count, const WaitOptions& wait = {}) const;

  /// Refuses new rows, and wakes all who wait. The rows in it can still be dequeued.
  void close() const;

  std::int64_t size() const;
  const Schema& schema() const;

 private:
  friend class QueueState;
  explicit Queue(const std::shared_ptr<QueueState>& state);

  std::shared_ptr<QueueState> state_;
};

struct QueueOptions {
  Schema schema{};  ///< Checked on every row that is enqueued.
};

struct RandomShuffleQueueOptions {
  Schema schema{};

  /// The draws follow it, but which rows are there to draw from follows timing. For an order that
  /// can be repeated, use Dataset::shuffle.
  std::optional<std::uint64_t> seed{};
};

struct PaddingQueueOptions {
  Schema schema{};
  std::map<std::string, Shape> padded_shapes{};  ///< As in PaddedBatchOptions, like the next two.
  PaddingValues padding_values{};
  bool add_lengths = true;
};

/// First in, first out. `capacity` counts rows.
HEADRACE_API Queue fifo_queue(std::int64_t capacity, const QueueOptions& options = {});

/// Gives rows in a random order, and until it is closed keeps `min_after_dequeue` back to mix with.
HEADRACE_API Queue random_shuffle_queue(std::int64_t capacity, std::int64_t min_after_dequeue,
                                        const RandomShuffleQueueOptions& options = {});

/// First in, first out, with batches padded as by Dataset::padded_batch.
HEADRACE_API Queue padding_fifo_queue(std::int64_t capacity,
                                      const PaddingQueueOptions& options = {});

}  // namespace headrace

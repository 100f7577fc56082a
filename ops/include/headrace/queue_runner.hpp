#pragma once

#include <functional>
#include <headrace/coordinator.hpp>
#include <headrace/dataset.hpp>
#include <headrace/export.hpp>
#include <headrace/queue.hpp>
#include <memory>
#include <string>

namespace headrace {

struct QueueRunnerOptions {
  /// The owner of the threads, which then outlive the runner. Without one the runner has its own,
  /// and stops and joins them when it is destroyed.
  Coordinator* coordinator = nullptr;

  std::string name = "queue runner";  ///< For the message about a thread that will not stop.
};

/// Fills a queue from threads that start at once: there is no step to forget. The queue closes when
/// they have all ended. If one throws, consumers get the rows so far and then that exception, and
/// the coordinator stops. If it stops for another reason, they get Cancelled.
class HEADRACE_API QueueRunner {
 public:
  /// Calls `produce` once on each of `threads` threads, numbered from 0. It may loop for ever: once
  /// the queue is closed or the coordinator stops, enqueue() throws, and that ends the thread
  /// quietly.
  QueueRunner(const Queue& queue, int threads,
              const std::function<void(const Producer& out, int thread)>& produce,
              const QueueRunnerOptions& options = {});

  /// Enqueues the rest of a pipeline's elements, in order.
  QueueRunner(const Queue& queue, Pipeline rows, const QueueRunnerOptions& options = {});

 private:
  Coordinator& choose_coordinator(const QueueRunnerOptions& options);

  std::unique_ptr<Coordinator> own_coordinator_;
};

}  // namespace headrace

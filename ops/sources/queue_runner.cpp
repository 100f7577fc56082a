#include <fmt/format.h>

#include <headrace/queue_runner.hpp>

#include "lib/base/checks.hpp"

namespace headrace {
namespace {

void spawn_producer(Coordinator& coordinator, std::string name, Producer producer,
                    std::function<void(const Producer&)> produce) {
  coordinator.spawn(std::move(name), [stop = coordinator.stop_token(), out = std::move(producer),
                                      produce = std::move(produce)] {
    const auto close_as_cancelled = [&] {
      out.close(std::make_exception_ptr(
          Cancelled("QueueRunner", "it was stopped before its rows ended.")));
    };
    const std::stop_callback on_stop(stop, close_as_cancelled);
    try {
      produce(out);
    } catch (const Cancelled&) {
      close_as_cancelled();  // Usually the queue is closed already, and this does nothing.
    } catch (...) {
      out.close(std::current_exception());
      throw;
    }
    // A producer that watches the coordinator can return before the callback's turn has come.
    if (stop.stop_requested()) close_as_cancelled();
  });
}

}  // namespace

QueueRunner::QueueRunner(const Queue& queue, int threads,
                         const std::function<void(const Producer&, int)>& produce,
                         const QueueRunnerOptions& options) {
  check_argument("QueueRunner", "threads", threads, 1, 1024);
  Coordinator& coordinator = choose_coordinator(options);
  const Producer producer = queue.producer();
  for (int thread = 0; thread < threads; ++thread) {
    spawn_producer(coordinator, fmt::format("{} {}", options.name, thread), producer,
                   [produce, thread](const Producer& out) { produce(out, thread); });
  }
}

QueueRunner::QueueRunner(const Queue& queue, Pipeline rows, const QueueRunnerOptions& options) {
  Coordinator& coordinator = choose_coordinator(options);
  spawn_producer(coordinator, options.name, queue.producer(),
                 [run = std::make_shared<Pipeline>(std::move(rows)),
                  stop = coordinator.stop_token()](const Producer& out) {
                   const std::stop_callback on_stop(stop, [&] { run->cancel(); });
                   for (Element& row : *run) out.enqueue(std::move(row));
                 });
}

Coordinator& QueueRunner::choose_coordinator(const QueueRunnerOptions& options) {
  if (options.coordinator) return *options.coordinator;
  own_coordinator_ = std::make_unique<Coordinator>();
  return *own_coordinator_;
}

}  // namespace headrace

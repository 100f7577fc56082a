// Fills a queue from threads that would run for ever, and stops them through a coordinator.

#include <chrono>
#include <headrace/headrace.hpp>
#include <iostream>
#include <optional>

namespace hr = headrace;

void simulate(const hr::Producer& out, int thread) {
  // Once the coordinator stops, enqueue() throws, and that ends the thread quietly.
  for (int step = 0;; ++step) out.enqueue({{"thread", thread}, {"step", step}});
}

int main() {
  hr::Coordinator coordinator;
  const hr::Queue queue = hr::random_shuffle_queue(/*capacity=*/200, /*min_after_dequeue=*/100);
  const hr::QueueRunner runner(queue, /*threads=*/4, simulate, {.coordinator = &coordinator});

  for (int step = 0; step < 3 && !coordinator.should_stop(); ++step) {
    const std::optional<hr::Element> batch = queue.dequeue_many(32);
    if (!batch) break;
    std::cout << "Step " << step << " has " << (*batch)["step"].size() << " rows\n";
  }

  coordinator.request_stop();
  coordinator.join(std::chrono::seconds(30));  // If a thread has failed, this throws its exception.
  std::cout << "All threads have ended\n";
}

// Output:
// Step 0 has 32 rows
// Step 1 has 32 rows
// Step 2 has 32 rows
// All threads have ended

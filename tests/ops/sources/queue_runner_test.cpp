#include <latch>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

void count_for_ever(const Producer& out, int /*thread*/) {
  for (std::int64_t i = 0;; ++i) out.enqueue({{"0", i}});
}

TEST_CASE("a dataset can feed a queue, and a queue can be a source") {
  const Dataset rows = range(500).shuffle(50);
  for (const int threads : {1, 2, 8}) {
    const Queue queue = fifo_queue(4, {.schema = rows.schema()});
    const QueueRunner runner(queue, rows.iterate({.seed = 7}));
    Pipeline run =
        from_queue(queue).cast("0", DType::int64).batch(7).prefetch().iterate({.threads = threads});
    CHECK_CONTAINS(error_of([&] { run.save(); }), "save: from_queue cannot give its rows again");
    CHECK(read_rows(run) == read_rows(rows.batch(7)));
  }
}

TEST_CASE("a row comes through without waiting for later ones") {
  const Queue queue = fifo_queue(2000);
  const Producer out = queue.producer();
  Pipeline run = from_queue(queue).map([](Element&) {}).prefetch().iterate({.threads = 2});
  for (std::int64_t i = 0; i < 2000; ++i) out.enqueue({{"0", i}});
  CHECK(read_rows(run, 2000).size() == 2000);  // Time enough for chunks to grow, if they could.
  for (std::int64_t i = 0; i < 20; ++i) {
    out.enqueue({{"0", i}});
    CHECK(integers(read_rows(run, 1)) == Integers{i});
  }
}

TEST_CASE("a producer's exception reaches the consumer after its good rows") {
  const Queue queue = fifo_queue(9);
  Coordinator coordinator;
  const auto fail_after_one = [](const Producer& out, int /*thread*/) {
    out.enqueue({{"0", 1}});
    throw std::range_error("bad line");
  };
  const QueueRunner runner(queue, 1, fail_after_one, {.coordinator = &coordinator});
  Pipeline run = from_queue(queue).prefetch().iterate();
  CHECK(read_rows(run, 1).size() == 1);
  CHECK_THROWS_AS(read_rows(run), std::range_error);
  CHECK_THROWS_AS(queue.dequeue(), std::range_error);
  CHECK_THROWS_AS(coordinator.join(), std::range_error);
}

TEST_CASE("ignore_errors cannot hide that a producer died") {
  const Queue queue = fifo_queue(9);
  const QueueRunner runner(queue, failing_before(range(5), 2).iterate());
  CHECK(error_of(ignoring_errors(from_queue(queue))) == "from_queue: failing_before: injected");
}

TEST_CASE("a stop wakes producers and consumers") {
  const Queue full = fifo_queue(1);
  const Queue empty = fifo_queue(1);
  const Queue source = fifo_queue(1);
  const Producer silent = source.producer();
  Coordinator coordinator;
  const QueueRunner busy(full, 3, count_for_ever, {.coordinator = &coordinator});
  const QueueRunner idle(empty, from_queue(source).iterate(), {.coordinator = &coordinator});
  bool was_cancelled = false;
  coordinator.spawn("consumer", [&] {
    try {
      empty.dequeue();
    } catch (const Cancelled&) {
      was_cancelled = true;
    }
  });
  CHECK(full.dequeue());
  coordinator.request_stop();
  coordinator.join();
  CHECK(was_cancelled);
}

TEST_CASE("a runner with its own coordinator ends with its scope") {
  const Queue queue = fifo_queue(2);
  {
    const QueueRunner runner(queue, 2, count_for_ever);
    CHECK(queue.dequeue_many(5));
  }
  CHECK_THROWS_AS(queue.dequeue_many(50), Cancelled);
}

TEST_CASE("a runner's stuck thread is named") {
  const auto release = std::make_shared<std::latch>(1);
  Coordinator coordinator;
  const QueueRunner runner(fifo_queue(1), 1, [release](const Producer&, int) { release->wait(); },
                           {.coordinator = &coordinator, .name = "camera"});
  coordinator.request_stop();
  CHECK_CONTAINS(error_of([&] { coordinator.join(std::chrono::milliseconds(5)); }), "\"camera 0\"");
  release->count_down();
}

TEST_CASE("a pipeline that waits for a queue can be destroyed") {
  const Queue queue = fifo_queue(1);
  const Producer out = queue.producer();
  out.enqueue({{"0", 1}});
  Pipeline run = from_queue(queue).prefetch().take(1).iterate();
  CHECK(read_rows(run).size() == 1);
}

}  // namespace
}  // namespace headrace::testing

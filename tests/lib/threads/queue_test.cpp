#include <algorithm>
#include <future>
#include <thread>

#include "tests/support/child.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using namespace std::chrono_literals;

Element numbered(std::int64_t number) { return {{"0", number}}; }

void enqueue_range(const Producer& out, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) out.enqueue(numbered(i));
}

Integers numbers_in(const std::optional<Element>& batch) {
  return batch ? integers({*batch}) : Integers();
}

TEST_CASE("a FIFO queue keeps order, and closes when its last producer goes") {
  const Queue queue = fifo_queue(10);
  {
    const Producer first = queue.producer();
    enqueue_range(Producer(first), 6);
    CHECK(queue.dequeue() == numbered(0));
    CHECK(numbers_in(queue.dequeue_many(2)) == Integers{1, 2});
    CHECK_THROWS_AS(queue.dequeue_many(4, {.timeout = 1ms}), Timeout);
  }
  CHECK_FALSE(queue.dequeue_many(4));
  CHECK(numbers_in(queue.dequeue_up_to(4)) == Integers{3, 4, 5});
  CHECK_FALSE(queue.dequeue());
  CHECK_CONTAINS(error_of([&] { queue.producer(); }), "the queue is closed");
}

TEST_CASE("dequeuing before any producer exists is an error, not a hang") {
  const Queue queue = fifo_queue(1);
  CHECK_CONTAINS(error_of([&] { queue.dequeue(); }), "fifo_queue: the queue has no producer");
  CHECK_CONTAINS(error_of(from_queue(queue).prefetch()), "the queue has no producer");
}

TEST_CASE("one producer may finish before the next is made") {
  const Queue queue = fifo_queue(10);
  enqueue_range(queue.producer(), 1);
  enqueue_range(queue.producer(), 2);
  CHECK(numbers_in(queue.dequeue_up_to(9)) == Integers{0, 0, 1});
}

TEST_CASE("a timeout loses nothing") {
  const Queue queue = fifo_queue(3);
  const Producer out = queue.producer();
  enqueue_range(out, 3);
  Element fourth = numbered(3);
  CHECK_THROWS_AS(out.enqueue(std::move(fourth), {.timeout = 0ms}), Timeout);
  CHECK_THROWS_WITH_AS(queue.dequeue_many(5, {.timeout = 2ms}),
                       "fifo_queue: gave up after 2 ms, with 3 rows in the queue.", Timeout);
  CHECK(queue.dequeue() == numbered(0));
  out.enqueue(fourth);  // NOLINT(bugprone-use-after-move): that it was not moved is the point.
  CHECK(numbers_in(queue.dequeue_many(3)) == Integers{1, 2, 3});
}

TEST_CASE("a batch may be larger than the queue") {
  const Queue queue = fifo_queue(2);
  const std::jthread thread([out = queue.producer()] { enqueue_range(out, 7); });
  CHECK(numbers_in(queue.dequeue_many(7)) == Integers{0, 1, 2, 3, 4, 5, 6});
}

TEST_CASE("a waiting consumer is woken") {
  const Queue queue = fifo_queue(1);
  std::optional<Producer> out = queue.producer();
  std::stop_source stop;
  auto waiting =
      std::async(std::launch::async, [&] { return queue.dequeue({.stop = stop.get_token()}); });
  REQUIRE(waiting.wait_for(5ms) == std::future_status::timeout);
  SUBCASE("by the last producer going") {
    out.reset();
    CHECK_FALSE(waiting.get());
  }
  SUBCASE("by close") {
    queue.close();
    CHECK_FALSE(waiting.get());
  }
  SUBCASE("by a stop") {
    stop.request_stop();
    CHECK_THROWS_AS(waiting.get(), Cancelled);
  }
}

TEST_CASE("a waiting producer is woken when the last consumer goes") {
  std::optional<Queue> queue = fifo_queue(1);
  auto waiting =
      std::async(std::launch::async, [out = queue->producer()] { enqueue_range(out, 2); });
  REQUIRE(waiting.wait_for(5ms) == std::future_status::timeout);
  queue.reset();
  CHECK_THROWS_AS(waiting.get(), Cancelled);
}

TEST_CASE("a producer that an exception ends does not pass for the end of the data") {
  const Queue queue = fifo_queue(5);
  Coordinator coordinator;
  coordinator.spawn("reader", [out = queue.producer()] {
    enqueue_range(out, 1);
    throw std::range_error("bad line");
  });
  CHECK(queue.dequeue() == numbered(0));
  CHECK_CONTAINS(error_of([&] { queue.dequeue(); }), "a producer was ended by an exception");
  CHECK_THROWS_AS(coordinator.join(), std::range_error);
}

TEST_CASE("a shuffle queue keeps rows back until it closes") {
  const Queue queue = random_shuffle_queue(30, 20, {.seed = 1});
  const Producer out = queue.producer();
  enqueue_range(out, 30);
  Integers order = numbers_in(queue.dequeue_many(10));
  CHECK(std::ranges::max(order) >= 10);
  CHECK_THROWS_AS(queue.dequeue({.timeout = 1ms}), Timeout);
  out.close();
  std::ranges::copy(numbers_in(queue.dequeue_many(20)), std::back_inserter(order));
  CHECK(std::ranges::is_permutation(order, integers(read_rows(range(30)))));
  CHECK_CONTAINS(error_of([] { random_shuffle_queue(5, 5); }),
                 "min_after_dequeue must be at most 4");
}

TEST_CASE("a padding queue pads, and checks its schema") {
  const Queue queue = padding_fifo_queue(
      2, {.schema = {{"x", DType::int64, {Shape::varies}}}, .padding_values = {{"x", -1}}});
  const Producer out = queue.producer();
  CHECK_CONTAINS(error_of([&] { out.enqueue(numbered(1)); }), "but its schema is {x: int64[?]}");
  out.enqueue({{"x", Tensor(Integers{7})}});
  out.enqueue({{"x", Tensor(Integers{8, 9})}});
  CHECK(queue.dequeue_many(2) == Element{{"x", Tensor(Integers{7, -1, 8, 9}, {2, 2})},
                                         {"x_length", Tensor(Integers{1, 2})}});
}

TEST_CASE("a padding queue takes one value for all fields") {
  const Queue queue = padding_fifo_queue(2, {.padding_values = 4, .add_lengths = false});
  const Producer out = queue.producer();
  out.enqueue({{"x", Tensor(Integers{7})}});
  out.enqueue({{"x", Tensor(Integers{8, 9})}});
  CHECK(queue.dequeue_many(2) == Element{{"x", Tensor(Integers{7, 4, 8, 9}, {2, 2})}});
}

TEST_CASE("a forked child is refused a queue that its parent feeds, and does not wait for it") {
  const Queue fed = fifo_queue(2);
  const Producer out = fed.producer();
  const Queue unused = fifo_queue(2);
  CHECK(succeeds_in_child([&] {
    unused.producer().enqueue({{"x", 1}});
    return unused.dequeue() && error_of([&] { fed.dequeue(); }).find("fork") != std::string::npos;
  }));
}

TEST_CASE("many producers and consumers lose no row") {
  const Queue queue = random_shuffle_queue(8, 3);
  const QueueRunner runner(queue, 4,
                           [](const Producer& out, int /*thread*/) { enqueue_range(out, 300); });
  const auto sum_batches_of = [&](std::int64_t size) {
    std::int64_t sum = 0;
    while (const auto batch = queue.dequeue_up_to(size)) {
      for (const std::int64_t number : numbers_in(batch)) sum += number + 1;
    }
    return sum;
  };
  auto small = std::async(std::launch::async, sum_batches_of, 1);
  auto large = std::async(std::launch::async, sum_batches_of, 20);
  CHECK(small.get() + large.get() == 4 * 300 * 301 / 2);
}

}  // namespace
}  // namespace headrace::testing

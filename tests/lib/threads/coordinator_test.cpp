#include <atomic>
#include <latch>
#include <thread>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

void wait_for_stop(const Coordinator& coordinator) {
  while (!coordinator.should_stop()) std::this_thread::yield();
}

TEST_CASE("join waits for threads that end by themselves") {
  Coordinator coordinator;
  std::atomic<int> done = 0;
  for (int i = 0; i < 4; ++i) coordinator.spawn("counter", [&] { ++done; });
  coordinator.join(std::chrono::milliseconds(0));
  CHECK(done == 4);
  CHECK_FALSE(coordinator.should_stop());
}

TEST_CASE("the first failure stops the others, and is the one rethrown") {
  Coordinator coordinator;
  coordinator.spawn("echo", [&] {
    wait_for_stop(coordinator);
    throw std::logic_error("echo");
  });
  coordinator.spawn("cause", [] { throw std::range_error("cause"); });
  CHECK_THROWS_AS(coordinator.join(), std::range_error);
}

TEST_CASE("a stop can carry an exception") {
  Coordinator coordinator;
  coordinator.spawn("worker", [&] { wait_for_stop(coordinator); });
  coordinator.request_stop(std::make_exception_ptr(std::range_error("from outside")));
  CHECK(coordinator.stop_token().stop_requested());
  CHECK_THROWS_AS(coordinator.join(), std::range_error);
}

TEST_CASE("join names a thread that outstays its grace, and nothing then hangs") {
  const auto release = std::make_shared<std::latch>(1);
  {
    Coordinator coordinator;
    coordinator.spawn("slow disk", [release] { release->wait(); });
    coordinator.request_stop();
    CHECK(error_of([&] { coordinator.join(std::chrono::milliseconds(20)); }) ==
          R"(Coordinator: still running 20 ms after the stop: "slow disk".)");
  }
  release->count_down();
}

TEST_CASE("destroying a coordinator stops and joins its threads") {
  std::atomic<bool> ended = false;
  {
    Coordinator coordinator;
    coordinator.spawn("worker", [&] {
      wait_for_stop(coordinator);
      ended = true;
    });
  }
  CHECK(ended);
}

}  // namespace
}  // namespace headrace::testing

#include "python/native/function.hpp"

#include <atomic>
#include <thread>

namespace headrace::python {

/// Threads that all want the GIL for short calls wake each other at every one, which costs more
/// than the calls. So while one thread starts call after call, the others doze, and it runs alone.
/// A longer call may have let go of the GIL, and does not hold them up.
void Function::wait_for_turn() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds short_call{100};
  constexpr std::chrono::microseconds doze{200};
  constexpr int most_dozes = 20;
  static std::atomic<int> dozers;
  static std::atomic<std::thread::id> last_caller;
  static std::atomic<Clock::time_point> last_start;

  const std::thread::id self = std::this_thread::get_id();
  for (int dozes = 0; dozes < most_dozes; ++dozes) {
    if (last_caller == self || Clock::now() - last_start.load() > short_call) break;
    std::this_thread::sleep_for(doze * ++dozers);  // Together they wake as often as one would.
    --dozers;
  }
  last_caller = self;
  last_start = Clock::now();
}

}  // namespace headrace::python

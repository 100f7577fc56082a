#include "lib/threads/waiting.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "lib/base/checks.hpp"

namespace headrace {
namespace {

thread_local const std::stop_token* innermost_token = nullptr;

/// Starting a thread costs about as much as a look at a few dozen files in the page cache.
std::size_t threads_to_wait_for(std::size_t files, std::size_t remote_files) {
  return std::max(std::min<std::size_t>(remote_files, 64), std::min<std::size_t>(files / 32, 16));
}

void run_on_threads(std::size_t count, const std::function<void()>& work) {
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < count) others.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  work();
}

}  // namespace

Interruptible::Interruptible(std::stop_token stop)
    : stop_(std::move(stop)), outer_(std::exchange(innermost_token, &stop_)) {}

Interruptible::~Interruptible() { innermost_token = outer_; }

std::stop_token Interruptible::token() {
  return innermost_token ? *innermost_token : std::stop_token();
}

void overlap_waits(std::size_t files, std::size_t remote_files,
                   const std::function<void(std::size_t)>& work) {
  std::stop_source source;
  const std::stop_token stop = source.get_token();
  const std::stop_callback on_outer_stop(Interruptible::token(), [&] { source.request_stop(); });
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> failures(files);
  run_on_threads(threads_to_wait_for(files, remote_files), [&] {
    const Interruptible interruptible(stop);
    for (std::size_t number = 0; !stop.stop_requested() && (number = next++) < files;) {
      try {
        work(number);
      } catch (const Cancelled&) {
        source.request_stop();
      } catch (...) {
        failures[number] = std::current_exception();
        source.request_stop();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  if (stop.stop_requested()) throw_cancelled();
}

}  // namespace headrace

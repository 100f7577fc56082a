#include "lib/threads/waiting.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "lib/base/checks.hpp"
#include "lib/base/url.hpp"

namespace headrace {
namespace {

thread_local const std::stop_token* innermost_token = nullptr;

constexpr std::ptrdiff_t most_waiting_threads = 64;

void run_on_threads(std::ptrdiff_t count, const std::function<void()>& work) {
  std::vector<std::jthread> others;
  try {
    while (std::ssize(others) + 1 < count) others.emplace_back(work);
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

void for_each_path(std::span<const std::string> paths,
                   const std::function<void(std::size_t)>& work) {
  const std::ptrdiff_t urls = std::ranges::count_if(paths, is_url);
  if (urls == 0) {
    for (std::size_t number = 0; number < paths.size(); ++number) work(number);
    return;
  }
  std::stop_source source;
  const std::stop_token stop = source.get_token();
  const std::stop_callback on_outer_stop(Interruptible::token(), [&] { source.request_stop(); });
  std::atomic<std::size_t> next = 0;
  std::exception_ptr failure;
  run_on_threads(std::min(urls, most_waiting_threads), [&] {
    const Interruptible interruptible(stop);
    try {
      for (std::size_t number = 0; !stop.stop_requested() && (number = next++) < paths.size();) {
        work(number);
      }
    } catch (...) {
      if (source.request_stop()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
  if (stop.stop_requested()) throw_cancelled();
}

}  // namespace headrace

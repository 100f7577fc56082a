#include "ocr/cli/stop_signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace headrace::ocrtool {
namespace {

std::atomic<int> first_signal = 0;
std::atomic<std::int64_t> first_signal_milliseconds = 0;

void raise_uncaught(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// `timeout` and job schedulers send one request twice, to the process and to its group.
void on_stop_signal(int signal) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (first_signal_milliseconds.compare_exchange_strong(first, now)) {
    first_signal = signal;
  } else if (now - first >= 1000) {
    raise_uncaught(signal);
  }
}

}  // namespace

void catch_stop_signals() {
  std::signal(SIGINT, on_stop_signal);
  std::signal(SIGTERM, on_stop_signal);
}

int stop_signal() { return first_signal; }

void obey_stop_signal(int signal) {
  raise_uncaught(signal);
  std::_Exit(128 + signal);  // A container's first process outlives its own signal.
}

}  // namespace headrace::ocrtool

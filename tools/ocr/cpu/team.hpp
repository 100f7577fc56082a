#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace headrace::ocr::cpu {

/// Threads that share out numbered tasks. The caller is one of them.
class Team {
 public:
  /// Zero means default_threads().
  explicit Team(int threads);

  int threads() const { return static_cast<int>(helpers_.size()) + 1; }

  /// Calls task(0) to task(count - 1), with denormal numbers flushed to zero, and waits for them.
  /// If any throws, so does this. One thread at a time may call it.
  void run(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  void take_tasks(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable_any offered_;
  std::condition_variable finished_;
  const std::function<void(std::size_t)>* task_ = nullptr;
  std::size_t count_ = 0;
  std::size_t started_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;  // Last, so that they end before the rest goes.
};

}  // namespace headrace::ocr::cpu

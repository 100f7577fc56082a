#include "ocr/cpu/team.hpp"

#include <headrace/threads.hpp>
#include <utility>

#ifdef __SSE__
#include <pmmintrin.h>
#endif

namespace headrace::ocr::cpu {
namespace {

/// Gradients fade into denormal numbers, which x86 takes about a hundred times longer to multiply.
class FlushedDenormals {
#ifdef __SSE__
 public:
  FlushedDenormals() { _mm_setcsr(before_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  FlushedDenormals(const FlushedDenormals&) = delete;
  FlushedDenormals& operator=(const FlushedDenormals&) = delete;
  ~FlushedDenormals() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace

Team::Team(int threads) {
  if (threads == 0) threads = default_threads();
  for (int helper = 1; helper < threads; ++helper) {
    helpers_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (offered_.wait(lock, stop, [this] { return started_ < count_; })) take_tasks(lock);
    });
  }
}

void Team::run(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  count_ = count;
  started_ = 0;
  offered_.notify_all();
  take_tasks(lock);
  finished_.wait(lock, [this] { return running_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::take_tasks(std::unique_lock<std::mutex>& lock) {
  [[maybe_unused]] const FlushedDenormals flushed;
  while (started_ < count_) {
    const std::size_t index = started_++;
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      (*task_)(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = std::move(failure);
    --running_;
  }
  if (running_ == 0) finished_.notify_one();
}

}  // namespace headrace::ocr::cpu

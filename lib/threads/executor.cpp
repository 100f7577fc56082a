#include "lib/threads/executor.hpp"

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <system_error>

namespace headrace {

struct Executor::Pool {
  Pool(Coordinator& owner, int most) : coordinator(owner), most_threads(most) {}

  void add_thread() {
    try {
      coordinator.spawn("headrace worker", [this] { queue.run(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The process may have no more threads. Those who need the work will do it themselves.
    }
  }

  Coordinator& coordinator;
  int most_threads;
  std::atomic<int> threads = 0;
  std::atomic<int> unfinished = 0;
  boost::asio::io_context queue;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> keep_running{
      queue.get_executor()};
  std::stop_callback<std::function<void()>> on_stop{coordinator.stop_token(),
                                                    [this] { queue.stop(); }};
};

Executor::Executor(Coordinator& coordinator, int threads)
    : pool_(std::make_unique<Pool>(coordinator, threads)) {}

Executor::~Executor() = default;

int Executor::threads() const { return pool_->most_threads; }

void Executor::offer(std::function<void()> work) {
  const int wanted = std::min(++pool_->unfinished, pool_->most_threads);
  boost::asio::post(pool_->queue, [&pool = *pool_, work = std::move(work)] {
    work();
    --pool.unfinished;
  });
  int threads = pool_->threads;
  if (threads < wanted && pool_->threads.compare_exchange_strong(threads, threads + 1)) {
    pool_->add_thread();
  }
}

}  // namespace headrace

#pragma once

#include <functional>
#include <headrace/coordinator.hpp>
#include <memory>

namespace headrace {

/// A pool of threads under a coordinator, started as work appears. They end when it stops, and it
/// must have joined them before the executor is destroyed.
///
/// Work is only ever offered: it may start late or never. So whoever needs a result does the work
/// itself if nobody has started it, and otherwise waits. Then every wait is for a running thread,
/// and no nesting of stages can deadlock, however few threads there are.
class Executor {
 public:
  Executor(Coordinator& coordinator, int threads);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  int threads() const;
  void offer(std::function<void()> work);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace headrace

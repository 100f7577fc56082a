#pragma once

// Sharing a process with the interpreter: its lock, its signals, its exit and its forks.
//
// The library's threads wait for the GIL to call users' functions. So whatever may wait for those
// threads, or for a lock of theirs, is called without it.

#include <pybind11/pybind11.h>

#include <array>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>

#include "lib/threads/waiting.hpp"

namespace headrace::python {

namespace py = pybind11;

/// Lets other threads have the GIL while it lasts.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Holds the GIL on any thread, unless the interpreter is exiting.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

  bool is_held() const { return is_held_; }

 private:
  bool is_held_ = false;
  PyGILState_STATE before_{};
};

/// A Python object that any thread may copy or drop.
using Shared = std::shared_ptr<PyObject>;
Shared share(py::object object);

/// Calls a Python function in a way that is safe if the interpreter ends meanwhile.
py::object call_with(py::handle function, PyObject* const* arguments, std::size_t count);

template <class... Objects>
py::object call(py::handle function, const Objects&... objects) {
  const std::array<PyObject*, sizeof...(Objects)> arguments{objects.ptr()...};
  return call_with(function, arguments.data(), arguments.size());
}

/// Starts a thread that nobody joins, and that wait_for_threads() waits for.
void spawn(std::function<void()> body);

/// Calls `wait` without the GIL until it returns true, and runs signal handlers after each call.
/// Throws what they raise.
void wait_interruptibly(const std::function<bool(std::chrono::milliseconds longest)>& wait);

/// Does `work` on another thread. Ctrl-C ends its waits for the network, and leaves the rest of it
/// behind, so it must own what it uses.
template <class Result>
Result run_interruptibly(std::function<Result()> work) {
  const auto task = std::make_shared<std::packaged_task<Result()>>(std::move(work));
  std::future<Result> result = task->get_future();
  std::stop_source stop;
  spawn([task, token = stop.get_token()] {
    const Interruptible interruptible(token);
    (*task)();
  });
  try {
    wait_interruptibly(
        [&](auto longest) { return result.wait_for(longest) == std::future_status::ready; });
  } catch (...) {
    stop.request_stop();
    throw;
  }
  return result.get();
}

/// From now on, none of the library's threads enters the interpreter.
void begin_exit();
bool is_exiting();

/// Waits until spawned threads have ended and Python functions have returned, or the time is up.
void wait_for_threads(std::chrono::milliseconds longest);

/// Tells the process in which it was made from a forked child of that process.
class ProcessMark {
 public:
  ProcessMark();
  bool is_inherited() const;

 private:
  int forks_;
};

/// To be called once, before all of the above.
void watch_for_forks();

}  // namespace headrace::python

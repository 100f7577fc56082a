#include "python/native/interpreter.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace headrace::python {
namespace {

// No mutex guards these, since a forked child could inherit it locked.
std::atomic<bool> exit_has_begun = false;
std::atomic<int> unfinished = 0;  // Spawned threads, and visits to the interpreter.
std::atomic<int> fork_count = 0;

/// Once the interpreter has ended, a thread that asks for the GIL gets pthread_exit() instead. That
/// unwinds its stack, which destructors of Python objects and the library's catch blocks would not
/// survive. So the thread sleeps here until the process is gone.
template <class Enter>
[[gnu::noinline]] void sleep_if_ended(Enter enter) {
  struct Trap {
    ~Trap() {
      if (!is_set) return;
      while (true) pause();
    }
    bool is_set = true;
  } trap;
  enter();
  trap.is_set = false;
}

/// Keeps a thread's Python state from call to call. Making it anew costs more than a short
/// function does, and would lose the values of threading.local.
class KeptThreadState {
 public:
  KeptThreadState() : before_(PyGILState_Ensure()) {}
  KeptThreadState(const KeptThreadState&) = delete;
  KeptThreadState& operator=(const KeptThreadState&) = delete;
  ~KeptThreadState() {
    if (const WithGil gil; gil.is_held()) PyGILState_Release(before_);
  }

 private:
  PyGILState_STATE before_;
};

}  // namespace

WithoutGil::~WithoutGil() {
  sleep_if_ended([this] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() {
  ++unfinished;
  if (exit_has_begun) return;
  const bool is_new_to_python = PyGILState_GetThisThreadState() == nullptr;
  sleep_if_ended([this] { before_ = PyGILState_Ensure(); });
  is_held_ = true;
  if (is_new_to_python) {
    thread_local const KeptThreadState kept;
  }
}

WithGil::~WithGil() {
  if (is_held_) sleep_if_ended([this] { PyGILState_Release(before_); });
  --unfinished;
}

Shared share(py::object object) {
  return {object.release().ptr(), [](PyObject* last) {
            if (const WithGil gil; gil.is_held()) sleep_if_ended([last] { Py_DECREF(last); });
          }};
}

py::object call_with(py::handle function, PyObject* const* arguments, std::size_t count) {
  PyObject* result = nullptr;
  sleep_if_ended([&] { result = PyObject_Vectorcall(function.ptr(), arguments, count, nullptr); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

void spawn(std::function<void()> body) {
  ++unfinished;
  std::shared_ptr<void> counted(nullptr, [](void* /*nothing*/) { --unfinished; });
  std::thread([counted = std::move(counted), body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), "headrace python");
    std::exchange(body, nullptr)();  // What it captured goes while the thread is still counted.
  }).detach();
}

void wait_interruptibly(const std::function<bool(std::chrono::milliseconds longest)>& wait) {
  for (bool is_over = false; !is_over;) {
    {
      const WithoutGil released;
      is_over = wait(std::chrono::milliseconds(50));
    }
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
}

void begin_exit() { exit_has_begun = true; }

bool is_exiting() { return exit_has_begun; }

void wait_for_threads(std::chrono::milliseconds longest) {
  const WithoutGil released;
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (unfinished > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

ProcessMark::ProcessMark() : forks_(fork_count) {}

bool ProcessMark::is_inherited() const { return forks_ != fork_count; }

void watch_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    ++fork_count;
    unfinished = 0;
  });
}

}  // namespace headrace::python

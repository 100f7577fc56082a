#pragma once

// The emulated device's state, and the order in which it runs queued work.

#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/gpu/emulator/emulator.hpp"
#include "tests/gpu/emulator/memory.hpp"

namespace headrace::gpu::emulator {

/// It reports a fault by throwing std::logic_error.
using Work = std::function<void()>;

/// A stream's first `count` tasks.
struct Point {
  CUstream_st* stream = nullptr;
  std::size_t count = 0;
};

struct Task {
  Work work{};
  Point after{};
};

struct Capture {
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  bool is_spoiled = false;
  std::vector<Work> nodes{};
};

/// What the runtime keeps for each thread.
struct ThreadState {
  int card = 0;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
};

ThreadState& this_thread();

}  // namespace headrace::gpu::emulator

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's own name.
struct CUstream_st {
  std::deque<headrace::gpu::emulator::Task> pending;
  std::size_t done = 0;
  std::optional<headrace::gpu::emulator::Capture> captured;
  int card = 0;
};

namespace headrace::gpu::emulator {

class Device {
 public:
  /// Makes one call of the API, under the lock. Before it, the schedule may let streams advance.
  /// Without a driver or a card the call is not made, and after a fault its status is that fault.
  static cudaError_t call(const std::function<cudaError_t(Device&)>& body);

  static Device& instance();

  /// These two are of the thread's card. Null is the default stream.
  CUstream_st& new_stream();
  CUstream_st& stream(cudaStream_t handle);
  Point end_of(cudaStream_t handle);

  /// Queues the work, or adds it to the graph that the stream is capturing.
  cudaError_t queue(cudaStream_t handle, Work work);

  /// For a call that CUDA deems unsafe during a capture. It spoils each one that forbids it.
  bool is_forbidden_by_capture();

  /// Runs all that the point depends on, and nothing else.
  void reach(Point point);
  void finish_all();

  std::mutex mutex;
  Machine machine;
  Counts counts;
  Memory memory;
  std::size_t bytes_in_use = 0;
  std::size_t handles = 0;  ///< Streams, events, graphs and pinned buffers that are alive.
  std::string fault;        ///< As on hardware, the first fault fails every later call.

 private:
  void run_next(CUstream_st& stream);
  void advance_by_schedule();

  std::list<CUstream_st> streams_;  // Destroyed streams stay, since their work still runs.
  std::map<int, CUstream_st*> default_streams_;
  std::minstd_rand random_;
  bool open_ = false;
};

}  // namespace headrace::gpu::emulator

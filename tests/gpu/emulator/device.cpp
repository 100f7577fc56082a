#include "tests/gpu/emulator/device.hpp"

#include <stdexcept>
#include <utility>

#include "tests/gpu/emulator/tensor_core.hpp"

namespace headrace::gpu::emulator {

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

Device& Device::instance() {
  static Device device;
  return device;
}

cudaError_t Device::call(const std::function<cudaError_t(Device&)>& body) {
  Device& device = instance();
  const std::scoped_lock lock(device.mutex);
  if (device.machine.driver_version < CUDART_VERSION) return cudaErrorInsufficientDriver;
  if (device.machine.cards.empty()) return cudaErrorNoDevice;
  device.advance_by_schedule();
  const cudaError_t status = body(device);
  if (std::exchange(device.open_, false)) device.memory.open(false);
  return device.fault.empty() ? status : cudaErrorLaunchFailure;
}

CUstream_st& Device::new_stream() {
  streams_.emplace_back().card = this_thread().card;
  return streams_.back();
}

CUstream_st& Device::stream(cudaStream_t handle) {
  if (handle != nullptr) return *handle;
  CUstream_st*& found = default_streams_[this_thread().card];
  if (found == nullptr) found = &new_stream();
  return *found;
}

bool Device::is_forbidden_by_capture() {
  const cudaStreamCaptureMode mode = this_thread().capture_mode;
  const auto forbids = [mode](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) {
      return mode != cudaStreamCaptureModeRelaxed && capture.mode != cudaStreamCaptureModeRelaxed;
    }
    return mode == cudaStreamCaptureModeGlobal && capture.mode == cudaStreamCaptureModeGlobal;
  };
  bool is_forbidden = false;
  for (CUstream_st& own : streams_) {
    if (own.captured && forbids(*own.captured)) own.captured->is_spoiled = is_forbidden = true;
  }
  return is_forbidden;
}

Point Device::end_of(cudaStream_t handle) {
  CUstream_st& own = stream(handle);
  return {&own, own.done + own.pending.size()};
}

cudaError_t Device::queue(cudaStream_t handle, Work work) {
  CUstream_st& own = stream(handle);
  if (own.captured) {
    own.captured->nodes.push_back(std::move(work));
  } else {
    own.pending.push_back({.work = std::move(work)});
  }
  return cudaSuccess;
}

void Device::reach(Point point) {
  while (point.stream != nullptr && point.stream->done < point.count) run_next(*point.stream);
}

void Device::finish_all() {
  for (CUstream_st& own : streams_) reach(end_of(&own));
}

void Device::run_next(CUstream_st& stream) {
  reach(stream.pending.front().after);
  const Work work = std::move(stream.pending.front().work);
  stream.pending.pop_front();
  ++stream.done;
  if (!work) return;
  if (!std::exchange(open_, true)) memory.open(true);
  try {
    work();
  } catch (const std::logic_error& error) {
    if (fault.empty()) fault = error.what();
  }
}

void Device::advance_by_schedule() {
  if (machine.schedule == Schedule::early) finish_all();
  if (machine.schedule != Schedule::shuffled) return;
  for (CUstream_st& own : streams_) {
    if (own.pending.empty() || random_() % 16 != 0) continue;
    reach({&own, own.done + 1 + random_() % own.pending.size()});
  }
}

std::size_t plug_in(const Machine& machine) {
  Device::call([](Device& device) {
    device.finish_all();
    return cudaSuccess;
  });
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  device.machine = machine;
  device.counts = {};
  device.fault.clear();
  make_mma_faulty(machine.faulty_mma);
  return device.handles + device.memory.allocations();
}

Counts counts() {
  Device& device = Device::instance();
  const std::scoped_lock lock(device.mutex);
  return device.counts;
}

}  // namespace headrace::gpu::emulator

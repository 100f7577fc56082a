// CUDA's runtime API, as its reference describes it.
// NOLINTBEGIN(readability-identifier-naming): CUDA's own names.

#include <cuda_runtime_api.h>

#include <cstring>
#include <memory>
#include <utility>

#include "ocr/cuda/kernels/launch.hpp"
#include "tests/gpu/emulator/device.hpp"
#include "tests/gpu/emulator/simt.hpp"

namespace emulator = headrace::gpu::emulator;
using emulator::Device;

/// What its stream held when it was last recorded. Before that it is no work at all.
struct CUevent_st {
  emulator::Point point{};
  int card = emulator::this_thread().card;
};

struct CUgraph_st {
  std::vector<emulator::Work> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

/// A call that a stream refuses while it is capturing, or that the emulator cannot capture.
cudaError_t outside_capture(cudaStream_t stream, const std::function<cudaError_t(Device&)>& body) {
  return Device::call([&](Device& device) {
    return device.stream(stream).captured ? cudaErrorStreamCaptureUnsupported : body(device);
  });
}

/// A call that allocates, frees or waits, which any capture in the process may forbid. The default
/// stream never captures.
cudaError_t unsafe_call(cudaStream_t stream, const std::function<cudaError_t(Device&)>& body) {
  return outside_capture(stream, [&](Device& device) {
    return device.is_forbidden_by_capture() ? cudaErrorStreamCaptureUnsupported : body(device);
  });
}

/// The memory is usable once the stream gets here.
cudaError_t allocate(Device& device, void** memory, std::size_t bytes, cudaStream_t stream) {
  if (device.bytes_in_use + bytes > device.machine.memory) return cudaErrorMemoryAllocation;
  device.bytes_in_use += bytes;
  ++device.counts.allocations;
  std::byte* allocation = device.memory.reserve(bytes);
  *memory = allocation;
  return device.queue(stream, [&device, allocation] { device.memory.arrive(allocation); });
}

cudaError_t deallocate(Device& device, void* memory, cudaStream_t stream) {
  auto* allocation = static_cast<std::byte*>(memory);
  device.bytes_in_use -= device.memory.size_of(allocation);
  return device.queue(stream, [&device, allocation] { device.memory.leave(allocation); });
}

/// Does work that is in the order of no stream, and waits for none.
cudaError_t at_once(const std::function<cudaError_t(Device&, cudaStream_t)>& queue) {
  return unsafe_call(nullptr, [&](Device& device) {
    static CUstream_st& own = device.new_stream();
    const cudaError_t status = queue(device, &own);
    device.reach(device.end_of(&own));
    return status;
  });
}

template <class Object>
cudaError_t create(Object** handle, Object object) {
  return Device::call([&](Device& device) {
    ++device.handles;
    *handle = new Object(std::move(object));
    return cudaSuccess;
  });
}

// Work that is already queued does not depend on the object.
template <class Object>
cudaError_t destroy(Object* handle) {
  return Device::call([&](Device& device) {
    --device.handles;
    delete handle;
    return cudaSuccess;
  });
}

}  // namespace

const char* cudaGetErrorName(cudaError_t error) {
  return error == cudaErrorLaunchFailure ? "cudaErrorLaunchFailure" : "another cudaError_t";
}

const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorLaunchFailure ? Device::instance().fault.c_str() : "an invalid call";
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = Device::instance().machine.driver_version;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return Device::call([&](Device& device) {
    *count = static_cast<int>(device.machine.cards.size());
    return cudaSuccess;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return Device::call([&](Device& state) {
    const headrace::gpu::Card& card = state.machine.cards.at(device);
    *properties = {.name = {}, .uuid = {}, .major = card.major, .minor = card.minor};
    card.name.copy(properties->name, sizeof properties->name - 1);
    card.uuid.copy(properties->uuid.bytes, sizeof properties->uuid.bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
  return Device::call([&](Device& device) {
    *value = device.machine.has_memory_pools ? 1 : 0;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int* device) {
  *device = emulator::this_thread().card;
  return Device::call([](Device&) { return cudaSuccess; });
}

cudaError_t cudaSetDevice(int device) {
  return Device::call([&](Device& state) {
    if (device >= std::ssize(state.machine.cards)) return cudaErrorInvalidValue;
    emulator::this_thread().card = device;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return Device::call([&](Device& device) {
    if (flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;  // No others are emulated.
    ++device.handles;
    *stream = &device.new_stream();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return outside_capture(stream, [](Device& device) {
    --device.handles;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return Device::call([&](Device& state) {
    *device = state.stream(stream).card;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return unsafe_call(stream, [&](Device& device) {
    ++device.counts.stream_waits;
    device.reach(device.end_of(stream));
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return outside_capture(stream, [&](Device& device) {
    device.stream(stream).pending.push_back({.after = event->point});
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return create(event, {});
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return outside_capture(stream, [&](Device& device) {
    if (device.stream(stream).card != event->card) return cudaErrorInvalidResourceHandle;
    event->point = device.end_of(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return unsafe_call(nullptr, [&](Device& device) {
    device.reach(event->point);
    return cudaSuccess;
  });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return unsafe_call(nullptr, [&](Device& device) {
    ++device.handles;
    ++device.counts.allocations;
    *memory = std::memset(::operator new(bytes), 0xff, bytes);
    return cudaSuccess;
  });
}

// It may wait for the whole device, but does not promise to, so here it is counted and does not.
cudaError_t cudaFreeHost(void* memory) {
  return unsafe_call(nullptr, [&](Device& device) {
    --device.handles;
    ++device.counts.device_waits;
    ::operator delete(memory);
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return at_once(
      [&](Device& device, cudaStream_t now) { return allocate(device, memory, bytes, now); });
}

// As for cudaFreeHost.
cudaError_t cudaFree(void* memory) {
  return at_once([&](Device& device, cudaStream_t now) {
    ++device.counts.device_waits;
    return deallocate(device, memory, now);
  });
}

cudaError_t cudaMallocAsync(void** memory, std::size_t bytes, cudaStream_t stream) {
  return unsafe_call(stream, [&](Device& device) {
    if (!device.machine.has_memory_pools) return cudaErrorNotSupported;
    return allocate(device, memory, bytes, stream);
  });
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return unsafe_call(stream, [&](Device& device) {
    if (!device.machine.has_memory_pools) return cudaErrorNotSupported;
    return deallocate(device, memory, stream);
  });
}

// A copy of pageable memory only might be done when the call returns, so here it never is.
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return Device::call([&](Device& device) {
    const bool upload = kind == cudaMemcpyHostToDevice;
    if (upload) device.counts.bytes_to_device += static_cast<std::int64_t>(bytes);
    return device.queue(stream, [=, &device] {
      device.memory.require(upload ? to : from, bytes);
      std::memcpy(to, from, bytes);
    });
  });
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  return Device::call([&](Device& device) {
    return device.queue(stream, [=, &device] {
      device.memory.require(memory, bytes);
      std::memset(memory, value, bytes);
    });
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, emulator::this_thread().capture_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return Device::call([&](Device& device) {
    *status = device.stream(stream).captured ? cudaStreamCaptureStatusActive
                                             : cudaStreamCaptureStatusNone;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return outside_capture(stream, [&](Device& device) {
    if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
    device.stream(stream).captured = emulator::Capture{.mode = mode};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return Device::call([&](Device& device) {
    emulator::Capture capture = std::exchange(stream->captured, std::nullopt).value();
    if (capture.is_spoiled) return cudaErrorStreamCaptureInvalidated;
    ++device.handles;
    *graph = new CUgraph_st{std::move(capture.nodes)};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return create(runnable, {*graph});
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t runnable) { return destroy(runnable); }

cudaError_t cudaGraphLaunch(cudaGraphExec_t runnable, cudaStream_t stream) {
  return outside_capture(stream, [&](Device& device) {
    for (const emulator::Work& node : runnable->nodes) device.queue(stream, node);
    return cudaSuccess;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void*), void* argument) {
  return Device::call(
      [&](Device& device) { return device.queue(stream, [=] { function(argument); }); });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 blocks, dim3 threads, void** /*arguments*/,
                             std::size_t /*shared_bytes*/, cudaStream_t stream) {
  return Device::call([&](Device& device) {
    const headrace::gpu::Grid grid{static_cast<int>(blocks.x), static_cast<int>(threads.x)};
    if (grid.blocks < 1 || grid.threads < 1 || grid.threads > 1024 || grid.threads % 32 != 0) {
      return cudaErrorInvalidConfiguration;
    }
    if (device.machine.cards.at(emulator::this_thread().card).major < 8)
      return cudaErrorNoKernelImageForDevice;
    if (device.stream(stream).card != emulator::this_thread().card) {
      return cudaErrorInvalidResourceHandle;
    }
    const auto& body = *static_cast<const std::function<void()>*>(kernel);
    return device.queue(stream, [&device, grid, body] {
      ++device.counts.kernels_run;
      if (device.fault.empty()) emulator::run_kernel(grid, device.machine.schedule, body);
    });
  });
}

// NOLINTEND(readability-identifier-naming)

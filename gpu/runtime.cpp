#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <exception>
#include <headrace/gpu/runtime.hpp>
#include <string_view>
#include <utility>

namespace headrace::gpu {
namespace {

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// The runtime has one status for a driver that is missing and for one that is too old.
[[noreturn]] void throw_for_driver() {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) {
    throw NoCard(
        "No NVIDIA driver is installed. Install one, or in a container pass the GPU in, as with "
        "`docker run --gpus all`.");
  }
  throw Error(fmt::format(
      "The NVIDIA driver supports CUDA {}, but this build needs {}. Update the driver, or build "
      "Headrace with an older CUDA toolkit.",
      version_text(version), version_text(CUDART_VERSION)));
}

[[noreturn]] void throw_for(cudaError_t status, std::string_view action) {
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
      throw_for_driver();
    case cudaErrorNoDevice:
      throw NoCard("The NVIDIA driver sees no GPU. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES.");
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
      throw Error(
          "This build has no code that this GPU and driver can run. Build Headrace with the "
          "card's compute capability in -Dgpu_architectures.");
    case cudaErrorMemoryAllocation:
      throw Error(fmt::format(
          "Out of memory while {}. Use a smaller batch, or stop other programs that use the GPU "
          "(`nvidia-smi` lists them).",
          action));
    default:
      throw Error(fmt::format("CUDA failed while {}: {} ({}).", action, cudaGetErrorString(status),
                              cudaGetErrorName(status)));
  }
}

std::atomic<bool> failure_reported = false;

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  failure_reported = true;
  throw_for(status, action);
}

// Destructors cannot throw. After a kernel's fault every later call fails too, so only a first
// failure is news. At exit the runtime may be gone already, and has then freed everything.
void check_release(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorCudartUnloading) return;
  if (failure_reported.exchange(true)) return;
  std::fprintf(stderr, "warning: CUDA failed while cleaning up: %s\n", cudaGetErrorString(status));
}

/// While any thread captures a graph in CUDA's default mode, an allocation or a wait on any other
/// fails, and spoils that graph. Ours are no part of it, which this thread's mode must say.
template <class Call>
cudaError_t despite_captures(Call call) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  if (const cudaError_t status = cudaThreadExchangeStreamCaptureMode(&mode);
      status != cudaSuccess) {
    return status;
  }
  const cudaError_t status = call();
  const cudaError_t restored = cudaThreadExchangeStreamCaptureMode(&mode);
  return status != cudaSuccess ? status : restored;
}

bool has_memory_pools(int card) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, card),
        "asking for a GPU's properties");
  return supported != 0;
}

double megabytes(std::size_t bytes) { return static_cast<double>(bytes) / 1e6; }

}  // namespace

void check_cuda(int status, std::string_view action) {
  check(static_cast<cudaError_t>(status), action);
}

std::vector<Card> cards() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "looking for a GPU");
  std::vector<Card> found;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "asking for a GPU's properties");
    found.push_back({index, properties.name, properties.major, properties.minor,
                     std::string(properties.uuid.bytes, sizeof properties.uuid.bytes)});
  }
  return found;
}

int current_card() {
  int index = 0;
  check(cudaGetDevice(&index), "looking for a GPU");
  return index;
}

void select_card(int index) { check(cudaSetDevice(index), "opening the GPU"); }

int card_of([[maybe_unused]] StreamHandle stream) {
#if CUDART_VERSION >= 12080
  int index = 0;
  const cudaError_t status = cudaStreamGetDevice(stream, &index);
  if (status != cudaErrorCallRequiresNewerDriver) {
    check(status, "looking for a GPU");
    return index;
  }
#endif
  return current_card();
}

OnCard::OnCard(int index) : index_(index), before_(current_card()) {
  if (index_ != before_) select_card(index_);
}

OnCard::~OnCard() {
  if (index_ != before_) check_release(cudaSetDevice(before_));
}

Stream::Stream()
    : handle_(nullptr, [](cudaStream_t stream) { check_release(cudaStreamDestroy(stream)); }) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  handle_.reset(stream);
}

void finish(StreamHandle stream) {
  check(despite_captures([&] { return cudaStreamSynchronize(stream); }), "running queued work");
}

bool is_capturing(StreamHandle stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "asking whether a stream captures a graph");
  return status != cudaStreamCaptureStatusNone;
}

Event::Event()
    : handle_(nullptr, [](cudaEvent_t event) { check_release(cudaEventDestroy(event)); }) {
  // A thread that waits should sleep, and leave its core to the pipeline.
  const unsigned flags = cudaEventDisableTiming | cudaEventBlockingSync;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "creating an event");
  handle_.reset(event);
}

void Event::record(StreamHandle stream) {
  check(cudaEventRecord(handle_.get(), stream), "recording an event");
}

void Event::hold(StreamHandle stream) const {
  check(cudaStreamWaitEvent(stream, handle_.get(), 0), "ordering two streams");
}

void Event::wait() const {
  check(despite_captures([&] { return cudaEventSynchronize(handle_.get()); }),
        "running queued work");
}

PinnedMemory::PinnedMemory(std::size_t bytes)
    : data_(nullptr,
            [](std::byte* data) {
              check_release(despite_captures([&] { return cudaFreeHost(data); }));
            }),
      size_(bytes) {
  void* data = nullptr;
  check(despite_captures([&] { return cudaHostAlloc(&data, bytes, cudaHostAllocDefault); }),
        fmt::format("pinning {:.1f} MB on the host", megabytes(bytes)));
  data_.reset(static_cast<std::byte*>(data));
}

DeviceMemory::~DeviceMemory() { check_release(static_cast<cudaError_t>(release())); }

int DeviceMemory::release() {
  size_ = 0;
  void* data = std::exchange(data_, nullptr);
  if (data == nullptr) return cudaSuccess;
  return despite_captures([&] {
    if (is_pooled_) return cudaFreeAsync(data, stream_);
    const cudaError_t finished = cudaStreamSynchronize(stream_);
    const cudaError_t freed = cudaFree(data);
    return finished != cudaSuccess ? finished : freed;
  });
}

void DeviceMemory::reserve(std::size_t bytes) {
  if (bytes <= size_) return;
  // Batches vary in size. Growing by a share bounds how often this happens.
  const std::size_t size = std::max(bytes, size_ + size_ / 4);
  check_cuda(release(), "freeing memory");
  const int card = card_of(stream_);
  const OnCard on_card(card);
  is_pooled_ = has_memory_pools(card);
  void* data = nullptr;
  check(despite_captures([&] {
          return is_pooled_ ? cudaMallocAsync(&data, size, stream_) : cudaMalloc(&data, size);
        }),
        fmt::format("allocating {:.1f} MB on the GPU", megabytes(size)));
  data_ = data;
  size_ = size;
}

void copy_to_device(StreamHandle stream, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream), "copying to the GPU");
}

void copy_to_host(StreamHandle stream, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream), "copying from the GPU");
}

void fill_with_zeros(StreamHandle stream, void* device, std::size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemsetAsync(device, 0, bytes, stream), "clearing memory");
}

Graph::Graph(StreamHandle stream, const std::function<void()>& work)
    : handle_(nullptr, [](cudaGraphExec_t graph) { check_release(cudaGraphExecDestroy(graph)); }) {
  const auto destroy = [](cudaGraph_t graph) { check_release(cudaGraphDestroy(graph)); };
  // The default mode would forbid the program's other threads to allocate or wait meanwhile.
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "recording a graph");
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();  // The stream is useless until its capture has ended.
  }
  cudaGraph_t recorded = nullptr;
  const cudaError_t status = cudaStreamEndCapture(stream, &recorded);
  const std::unique_ptr<CUgraph_st, decltype(destroy)> owner(recorded, destroy);
  if (failure) std::rethrow_exception(failure);
  check(status, "recording a graph");

  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiateWithFlags(&runnable, recorded, 0), "preparing a graph");
  handle_.reset(runnable);
}

void Graph::launch(StreamHandle stream) const {
  check(cudaGraphLaunch(handle_.get(), stream), "launching a graph");
}

}  // namespace headrace::gpu

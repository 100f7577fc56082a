// The emulator is worth what it catches, so each kind of fault is put to it here.

#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <thread>

#include "ocr/cuda/kernels/primitives.hpp"
#include "tests/gpu/machine_emulated.hpp"

namespace headrace::gpu {
namespace {

using doctest::Contains;

/// Runs two warps on 64 values, and returns these.
std::vector<float> result_of(void (*kernel)(float*)) {
  const Stream stream;
  DeviceArray<float> values(stream.get());
  launch(stream.get(), {1, 64}, kernel, values.reserve(64));
  return download(stream.get(), values.data(), 64);
}

std::ptrdiff_t nans_in(const std::vector<float>& values) {
  return std::ranges::count_if(values, [](float value) { return std::isnan(value); });
}

/// Each thread reads what the one at xor Mask wrote.
template <int Mask, void (*Barrier)(int)>
void exchange(float* values) {
  auto& cells = shared<std::array<float, 64>>();
  cells[thread_index()] = 1;
  Barrier(0);
  values[thread_index()] = cells[thread_index() ^ Mask];
}

void no_barrier(int /*site*/) {}

TEST_SUITE("emulator") {
  TEST_CASE("A barrier that is missing or too weak shows in every schedule") {
    testing::on_gpu_in_any_order([] {
      CHECK(nans_in(result_of(exchange<32, sync_block>)) == 0);
      CHECK(nans_in(result_of(exchange<1, sync_warp>)) == 0);
      CHECK(nans_in(result_of(exchange<1, no_barrier>)) == 32);
      CHECK(nans_in(result_of(exchange<32, no_barrier>)) == 32);
    });
    testing::on_gpu([] { CHECK(nans_in(result_of(exchange<32, sync_warp>)) == 32); });
  }

  TEST_CASE("Divergent barriers, divergent warps and misaligned loads are faults") {
    const auto check = [](const char* fault, void (*kernel)(float*)) {
      testing::on_gpu([&] { CHECK_THROWS_WITH(result_of(kernel), Contains(fault)); });
    };
    check("one block diverge", [](float*) {
      if (thread_index() < 32) sync_block();
    });
    check("one warp diverge", [](float*) {
      if (thread_index() % 2 == 0) shuffle_xor(1, 2);
    });
    check("misaligned", [](float* values) { load_pair(values + 1); });
  }

  TEST_CASE("An allocation spoils another thread's capture, unless its own mode says otherwise") {
    const auto capture_beside = [](cudaStreamCaptureMode mode) {
      const Stream stream;
      REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
      std::thread([&] {
        void* memory = nullptr;
        cudaThreadExchangeStreamCaptureMode(&mode);
        if (cudaHostAlloc(&memory, 1, cudaHostAllocDefault) == cudaSuccess) cudaFreeHost(memory);
      }).join();
      cudaGraph_t graph = nullptr;
      const cudaError_t status = cudaStreamEndCapture(stream.get(), &graph);
      return status == cudaSuccess ? cudaGraphDestroy(graph) : status;
    };
    testing::on_gpu([&] {
      CHECK(capture_beside(cudaStreamCaptureModeGlobal) == cudaErrorStreamCaptureInvalidated);
      CHECK(capture_beside(cudaStreamCaptureModeThreadLocal) == cudaSuccess);
    });
  }

  TEST_CASE("Events and kernels stay on their card, and a card may have no memory pools") {
    testing::on_machine(
        {.cards = {{0, "First", 9}, {1, "Second", 9}}, .has_memory_pools = false}, [] {
          const Stream on_first;
          Event event;
          select_card(1);
          event.record(on_first.get());
          CHECK_THROWS_AS(event.record(nullptr), Error);
          CHECK_THROWS_AS(
              launch(on_first.get(), {1, 64}, exchange<1, sync_warp>, static_cast<float*>(nullptr)),
              Error);
          void* memory = nullptr;
          CHECK(cudaMallocAsync(&memory, 1, nullptr) == cudaErrorNotSupported);
        });
  }

  TEST_CASE("Another stream sees a copy only if it waits for it") {
    testing::on_gpu([] {
      const Stream writer;
      const Stream reader;
      DeviceArray<int> value(writer.get());
      value.assign(std::array{7});
      value.zeros(1);
      Event written;
      written.record(writer.get());
      CHECK(download(reader.get(), value.data(), 1).front() == 7);
      written.hold(reader.get());
      CHECK(download(reader.get(), value.data(), 1).front() == 0);
      CHECK_THROWS_WITH(download(reader.get(), value.data(), 2), Contains("outside all device"));
    });
  }
}

}  // namespace
}  // namespace headrace::gpu

// Staging beside what a user does with CUDA's own API.

#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <headrace/gpu.hpp>
#include <headrace/gpu/runtime.hpp>
#include <thread>
#include <vector>

#include "tests/gpu/growing.hpp"
#include "tests/gpu/machine.hpp"

namespace headrace::gpu {
namespace {

enum class Pace { eager, late };

/// Holds the stream back for far longer than a batch takes. The emulator does that by itself.
void stall(StreamHandle stream) {
  const auto sleep = [](void* /*argument*/) {
    if (!testing::is_emulated()) std::this_thread::sleep_for(std::chrono::milliseconds(30));
  };
  check_cuda(cudaLaunchHostFunc(stream, sleep, nullptr), "stalling a stream");
}

/// Queues a copy of each batch back to pinned memory, and only at the end waits for any of them. On
/// hardware a batch has up to 16 MB, so an eager consumer would overtake a copy that it did not
/// wait for, and a late one would find the next batch in a buffer that was reused too soon.
void check_consumer(Pace pace, StreamHandle stream, int batches_ahead) {
  const Dataset batches = testing::growing(24, testing::is_emulated() ? 1 : 65'536);
  std::vector<Tensor> expected;
  std::deque<PinnedMemory> seen;
  for (const Element& batch : batches) {
    seen.emplace_back(expected.emplace_back(batch["values"]).bytes().size() + 1);
  }
  std::size_t fetched = 0;
  for (const StagedBatch& batch :
       Stage(batches.iterate(), {.stream = stream, .batches_ahead = batches_ahead})) {
    const std::size_t bytes = expected.at(fetched).bytes().size();
    if (pace == Pace::late) stall(stream);
    copy_to_host(stream, seen[fetched++].data(), batch.device<std::int32_t>("values"), bytes);
    fill_with_zeros(stream, batch.device_bytes("values"), bytes);
  }
  finish(stream);
  REQUIRE(fetched == expected.size());
  for (std::size_t n = 0; n < fetched; ++n) {
    CAPTURE(n);
    CHECK(std::ranges::equal(expected[n].bytes(), std::span(seen[n].data(), seen[n].size() - 1)));
  }
}

/// Captures in CUDA's default mode, as PyTorch does, and checks that the graph is whole.
void while_capturing(StreamHandle stream, const std::function<void()>& work) {
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(work());
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  CHECK(cudaGraphDestroy(graph) == cudaSuccess);
}

TEST_SUITE("staging") {
  TEST_CASE("Work sees its own batch, at once, long after its fetch, or after the stage is gone") {
    testing::on_gpu_in_any_order([] {
      const Stream stream;
      check_consumer(Pace::eager, stream.get(), 1);
      check_consumer(Pace::late, stream.get(), 1);
      check_consumer(Pace::late, stream.get(), 3);
      check_consumer(Pace::late, nullptr, 2);
    });
  }

  TEST_CASE("Buffers grow while the user captures a graph") {
    testing::on_gpu([] {
      const Stream stream;
      const Stream capturing;
      Stage stage(testing::growing(9, 1000).iterate(), {.stream = stream.get()});
      while_capturing(capturing.get(), [&] {
        for (int fetch = 0; fetch < 8; ++fetch) stage.next();
      });
      CHECK(download(stream.get(), stage.next()->device<std::int64_t>("number"), 1).front() == 8);
    });
  }

  TEST_CASE("A fetch into a graph is refused, and spoils neither the graph nor the stage") {
    testing::on_gpu([] {
      const Stream stream;
      Stage stage(testing::growing(9).iterate(), {.stream = stream.get()});
      stage.next();
      while_capturing(stream.get(), [&] {
        CHECK_THROWS_WITH(stage.next(), doctest::Contains("Fetch outside the capture"));
      });
      CHECK(download(stream.get(), stage.next()->device<std::int64_t>("number"), 1).front() == 1);
    });
  }
}

}  // namespace
}  // namespace headrace::gpu

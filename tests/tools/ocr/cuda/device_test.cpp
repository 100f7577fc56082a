// What only the emulator can show: machines that lack something, and what the host waited for.

#include "ocr/cuda/device.hpp"

#include <doctest/doctest.h>

#include <headrace/gpu.hpp>
#include <headrace/headrace.hpp>

#include "ocr/cpu/backend.hpp"
#include "ocr/data/feed.hpp"
#include "tests/gpu/machine_emulated.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/training/thread_ranks.hpp"

namespace headrace::ocr {
namespace {

using doctest::Contains;
using gpu::emulator::counts;
using gpu::emulator::Machine;
using testing::on_machine;

constexpr Architecture small_model{.features = 6, .hidden = 16, .layers = 1, .classes = 9};

struct Choice {
  doctest::String description;
  doctest::String warning;
};

Choice choose_automatically(Precision precision = Precision::mixed) {
  std::string warning;
  const auto backend = open_backend(Device::automatic, small_model, 1, precision,
                                    [&](std::string_view text) { warning = text; });
  CHECK(backend->state().weights == std::vector<float>(Layout(small_model).size));
  CHECK(backend->state().updates == 0);
  CHECK(backend->take_totals().lines == 0);
  return {backend->description().c_str(), warning.c_str()};
}

void check_unusable(const Machine& machine, const char* reason, bool warns) {
  on_machine(machine, [&] {
    const Choice choice = choose_automatically();
    CHECK(choice.description == "CPU, 1 thread");
    CHECK(choice.warning == Contains(warns ? reason : ""));
    CHECK((choice.warning.size() > 0) == warns);
    CHECK_THROWS_WITH(open_backend(Device::cuda, small_model, 1), Contains(reason));
    CHECK_THROWS_WITH(open_backend(Device::cuda, small_model, 1), Contains("--device cpu"));
  });
}

TEST_SUITE("device") {
  TEST_CASE("--device auto takes the first supported GPU, and names it") {
    on_machine({.cards = {{0, "Tesla T4", 7, 5}, {1, "Newer card", 8, 6}}}, [] {
      CHECK(choose_automatically().description == "Newer card, tuned path in float16 and TF32");
      CHECK(choose_automatically(Precision::tf32).description == Contains("Newer card, general"));
    });
  }

  TEST_CASE("Ranks that see the same GPUs take one each, and say so if there are too few") {
    const auto choices = [](int count, Device device) {
      return on_ranks(count, [device](Ranks& ranks) {
        std::string said;
        try {
          const auto warn = [&](std::string_view text) { said = text; };
          const auto backend = open_backend(device, small_model, 1, Precision::tf32, warn,
                                            ranks.seat_at(visible_gpus()));
          said += backend->description();
        } catch (const Error& error) {
          said = error.what();
        }
        return doctest::String(said.c_str());
      });
    };
    std::string seen;
    on_machine(
        {.cards = {{0, "First", 8, 0, "a"}, {1, "Tesla T4", 7, 5, "b"}, {2, "Second", 9, 0, "c"}}},
        [&] {
          seen = visible_gpus();
          const auto two = choices(2, Device::cuda);
          CHECK(two[0] == Contains("First"));
          CHECK(two[1] == Contains("Second"));
          for (const doctest::String& said : choices(3, Device::cuda)) {
            CHECK(said == Contains("3 ranks on one machine see only 2. Start at most 2"));
          }
          CHECK(choices(3, Device::automatic)[0] ==
                Contains("Using the CPU instead.CPU, 1 thread"));
        });
    on_machine(
        {.cards = {{0, "First", 8, 0, "d"}, {1, "Tesla T4", 7, 5, "b"}, {2, "Second", 9, 0, "c"}}},
        [&] { CHECK(visible_gpus() != seen); });
    on_machine({.driver_version = 0}, [] { CHECK(visible_gpus().empty()); });
  }

  TEST_CASE("Without a GPU, --device auto is silent and --device cuda says why") {
    check_unusable({.driver_version = 0}, "No NVIDIA driver is installed", false);
    check_unusable({.cards = {}}, "sees no GPU", false);
  }

  TEST_CASE("With a GPU that cannot be used, both say why") {
    check_unusable({.driver_version = 12'040}, "supports CUDA 12.4, but this build needs 13.0",
                   true);
    check_unusable({.cards = {{0, "Tesla T4", 7, 5}}}, "Tesla T4 has compute capability 7.5", true);
    check_unusable({.memory = 1'000'000}, "Out of memory", true);
  }

  TEST_CASE("--device auto leaves a GPU that disagrees with the CPU") {
    on_machine({.faulty_mma = true}, [] {
      const Choice choice = choose_automatically();
      CHECK(choice.description == "CPU, 1 thread");
      CHECK(choice.warning == Contains("disagree on a trial step"));
    });
  }

  TEST_CASE("A batch too large for the GPU gets a message, and a smaller one then works") {
    on_machine({.memory = 34'000'000}, [] {
      const auto backend = cuda_backend(small_model, Precision::mixed);
      CHECK_THROWS_WITH(
          backend->train(reference::random_problem(small_model, {2000}, {1}).batch(), {}),
          Contains("MB on the GPU. Use a smaller batch"));
      backend->train(reference::random_problem(small_model, {4}, {1}).batch(), {});
      CHECK(backend->take_totals().lines == 1);
      CHECK(backend->state().updates == 1);
    });
  }

  TEST_CASE("A step only queues its work, and in the steady state allocates nothing") {
    const auto problem = reference::random_problem(small_model, {5, 3}, {2, 1});
    for (const Precision precision : {Precision::mixed, Precision::tf32}) {
      on_machine({}, [&] {
        const auto backend = cuda_backend(small_model, precision);
        for (int step = 0; step < 3; ++step) backend->train(problem.batch(), {.dropout = 0.1F});
        CHECK(counts().kernels_run == 0);
        const std::int64_t allocations = counts().allocations;
        for (int step = 0; step < 5; ++step) backend->train(problem.batch(), {.dropout = 0.1F});
        CHECK(counts().allocations == allocations);
        CHECK(counts().stream_waits + counts().device_waits == 0);
        CHECK(backend->state().updates == 8);
      });
    }
  }
}

TEST_SUITE("staging") {
  TEST_CASE("Staged batches train to the same bits, cross over once, and stall nothing") {
    const auto problem = reference::random_problem(small_model, {4, 2}, {2, 1});
    const Dataset frames = range(6).map([&](Element& row) {
      std::vector<float> values = problem.frames;
      values[0] = static_cast<float>(row[0].item<std::int64_t>());
      row = {{"frames", Tensor(values)}};
    });
    testing::on_gpu_in_any_order([&] {
      const auto direct = cuda_backend(small_model, Precision::mixed);
      const auto staged = cuda_backend(small_model, Precision::mixed);
      direct->set_state({.weights = problem.weights});
      staged->set_state({.weights = problem.weights});
      const auto train = [&](Backend& backend, Feed& feed) {
        Batch batch = problem.batch();
        for (Feed::Delivery next = feed.next(); next.batch != nullptr; next = feed.next()) {
          CHECK((next.device_frames != nullptr) == (&backend == staged.get()));
          batch.frames = (*next.batch)["frames"].values<float>();
          batch.device_frames = next.device_frames;
          backend.train(batch, {});
        }
        Element rest;
        CHECK_FALSE(frames.iterate({.resume = feed.save()}).next(rest));
      };
      const auto start = counts();
      train(*direct, *open_feed(frames.iterate({.seed = 1}), *cpu_backend(small_model, 1)));
      const auto middle = counts();
      const auto feed = open_feed(frames.iterate({.seed = 1}), *staged);
      train(*staged, *feed);
      CHECK(counts().bytes_to_device - middle.bytes_to_device ==
            middle.bytes_to_device - start.bytes_to_device);
      CHECK(counts().stream_waits == start.stream_waits);
      CHECK(counts().device_waits == 0);
      CHECK(staged->state().weights == direct->state().weights);
    });
  }

  TEST_CASE("A stage without a GPU says why") {
    on_machine({.driver_version = 0}, [] {
      CHECK_THROWS_WITH(gpu::Stage(range(3).iterate()), Contains("No NVIDIA driver"));
    });
  }
}

}  // namespace
}  // namespace headrace::ocr

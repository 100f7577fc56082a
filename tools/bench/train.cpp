#include "bench/train.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <headrace/random.hpp>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "ocr/model/model.hpp"
#include "ocr/training/trainer.hpp"

namespace headrace::bench {
namespace {

constexpr int classes = 80;

/// The frames in each line of one batch.
struct Lengths {
  std::int64_t shortest;
  std::int64_t longest;
};

struct TrainingWorkload {
  ocr::Architecture architecture;
  std::vector<Lengths> batches;
  std::int64_t lines = 32;
  std::int64_t frames_per_symbol = 16;
};

/// As `ocrtool train` sees them: each batch has lines of like length, and the next has others.
TrainingWorkload default_workload() {
  TrainingWorkload workload{
      ocr::Model{.alphabet = std::u32string(classes - 1, U'a')}.architecture(),
      {},
      ocr::Recipe().batch_size,
      4};
  for (std::int64_t batch = 0; batch < 16; ++batch) {
    const std::int64_t shortest = 40 + batch * 7 % 16 * 20;
    workload.batches.push_back({shortest, shortest + 20});
  }
  return workload;
}

TrainingWorkload training_workload(std::string_view model) {
  if (model == "default") return default_workload();
  if (model == "small")
    return {{.features = 48, .hidden = 128, .layers = 1, .classes = classes}, {{600, 800}}};
  if (model == "deep")
    return {{.features = 48, .hidden = 256, .layers = 3, .classes = classes}, {{200, 300}}};
  throw std::invalid_argument("The model to train must be default, small or deep.");
}

struct RandomBatch {
  RandomBatch(const TrainingWorkload& workload, const Lengths& lengths, Random& random) {
    for (std::int64_t line = 0; line < workload.lines; ++line) {
      frame_counts.push_back(lengths.shortest +
                             random.below(lengths.longest - lengths.shortest + 1));
      label_lengths.push_back(frame_counts.back() / workload.frames_per_symbol);
    }
    frames.resize(workload.lines * std::ranges::max(frame_counts) * workload.architecture.features);
    for (float& value : frames) value = random.uniform();
    labels.resize(workload.lines * std::ranges::max(label_lengths));
    for (std::int64_t& id : labels) id = random.below(classes - 1);
  }

  std::vector<float> frames;
  std::vector<std::int64_t> frame_counts;
  std::vector<std::int64_t> labels;
  std::vector<std::int64_t> label_lengths;
};

/// Runs at least 7 rounds of the batches, and up to 40 while they are quick. The first two only
/// warm up.
double median_round_seconds(ocr::Backend& backend, const std::vector<RandomBatch>& batches) {
  using Clock = std::chrono::steady_clock;
  const ocr::Step step{
      .optimizer = ocr::Optimizer::momentum, .learning_rate = 1e-5F, .momentum = 0.5F};
  const auto enough = Clock::now() + std::chrono::seconds(2);
  std::vector<double> seconds;
  while (seconds.size() < 7 || (seconds.size() < 40 && Clock::now() < enough)) {
    const auto start = Clock::now();
    for (const RandomBatch& batch : batches) {
      backend.train({batch.frames, batch.frame_counts, batch.labels, batch.label_lengths}, step);
    }
    const ocr::Totals totals = backend.take_totals();  // Waits for the device.
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    if (totals.skipped_updates + totals.infeasible_lines > 0) {
      throw std::runtime_error("A timed step left out part of its work.");
    }
  }
  const auto timed = std::span(seconds).subspan(2);
  std::ranges::sort(timed);
  return timed[timed.size() / 2];
}

}  // namespace

double train_frames_per_second(std::string_view model, ocr::Device device) {
  const TrainingWorkload workload = training_workload(model);
  const ocr::Architecture& architecture = workload.architecture;
  Random random(0);

  std::vector<RandomBatch> batches;
  double frames = 0;
  for (const Lengths& lengths : workload.batches) {
    const auto& counts = batches.emplace_back(workload, lengths, random).frame_counts;
    frames = std::accumulate(counts.begin(), counts.end(), frames);
  }

  ocr::State state{.weights = std::vector<float>(ocr::Layout(architecture).size)};
  const float limit = 1 / std::sqrt(static_cast<float>(architecture.hidden));
  for (float& weight : state.weights) weight = random.uniform(-limit, limit);
  const auto backend = ocr::open_backend(device, architecture, 0);
  backend->set_state(state);

  return frames / median_round_seconds(*backend, batches);
}

}  // namespace headrace::bench

#include "bench/train.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <headrace/random.hpp>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace headrace::bench {
namespace {

struct TrainingWorkload {
  ocr::Architecture architecture;
  std::int64_t shortest;
  std::int64_t longest;
};

TrainingWorkload training_workload(std::string_view model) {
  if (model == "small")
    return {{.features = 48, .hidden = 128, .layers = 1, .classes = 80}, 600, 800};
  if (model == "deep")
    return {{.features = 48, .hidden = 256, .layers = 3, .classes = 80}, 200, 300};
  throw std::invalid_argument("The model to train must be small or deep.");
}

/// Runs at least 7 steps, and up to 40 while they are quick. The first two only warm up.
double median_step_seconds(ocr::Backend& backend, const ocr::Batch& batch) {
  using Clock = std::chrono::steady_clock;
  const ocr::Step step{
      .optimizer = ocr::Optimizer::momentum, .learning_rate = 1e-5F, .momentum = 0.5F};
  const auto enough = Clock::now() + std::chrono::seconds(2);
  std::vector<double> seconds;
  while (seconds.size() < 7 || (seconds.size() < 40 && Clock::now() < enough)) {
    const auto start = Clock::now();
    backend.train(batch, step);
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
  constexpr std::size_t lines = 32;
  constexpr std::int64_t frames_per_symbol = 16;
  const TrainingWorkload workload = training_workload(model);
  const ocr::Architecture& architecture = workload.architecture;
  Random random(0);

  std::vector<std::int64_t> frame_counts(lines);
  std::vector<std::int64_t> label_lengths(lines);
  for (std::size_t line = 0; line < lines; ++line) {
    frame_counts[line] = workload.shortest + random.below(workload.longest - workload.shortest + 1);
    label_lengths[line] = frame_counts[line] / frames_per_symbol;
  }
  std::vector<float> frames(lines * std::ranges::max(frame_counts) * architecture.features);
  for (float& value : frames) value = random.uniform();
  std::vector<std::int64_t> labels(lines * std::ranges::max(label_lengths));
  for (std::int64_t& id : labels) id = random.below(architecture.classes - 1);

  ocr::State state{.weights = std::vector<float>(ocr::Layout(architecture).size)};
  const float limit = 1 / std::sqrt(static_cast<float>(architecture.hidden));
  for (float& weight : state.weights) weight = random.uniform(-limit, limit);
  const auto backend = ocr::open_backend(device, architecture, 0);
  backend->set_state(state);

  return std::accumulate(frame_counts.begin(), frame_counts.end(), 0.0) /
         median_step_seconds(*backend, {frames, frame_counts, labels, label_lengths});
}

}  // namespace headrace::bench

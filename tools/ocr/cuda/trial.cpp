#include "ocr/cuda/trial.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <headrace/error.hpp>
#include <string_view>

#include "ocr/cpu/backend.hpp"
#include "ocr/model/dropout.hpp"

namespace headrace::ocr {
namespace {

// Well above what rounding to TF32 and float16 costs, and well below what a fault does.
constexpr double trial_tolerance = 0.03;

// More lines than one block of the tuned path holds, and more frames than one graph of the general.
constexpr std::array<std::int64_t, 5> trial_frames{19, 1, 7, 12, 18};
constexpr std::array<std::int64_t, 5> trial_label_lengths{4, 1, 0, 3, 4};

std::vector<float> noise(std::size_t count, double limit) {
  std::vector<float> values(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    values[i] = static_cast<float>(limit * (dropout::scramble(i + count) / 2147483648.0 - 1));
  }
  return values;
}

struct Outcome {
  std::vector<float> scores{};
  std::vector<float> loss{};
  std::vector<float> gradient{};
  std::vector<float> change{};
};

Outcome one_step(Backend& backend, const Architecture& architecture) {
  const std::size_t lines = trial_frames.size();
  const std::vector<float> frames = noise(lines * trial_frames[0] * architecture.features, 1);
  std::vector<std::int64_t> labels(lines * trial_label_lengths[0]);
  for (std::uint32_t i = 0; i < labels.size(); ++i) {
    labels[i] = dropout::scramble(i) % std::max(architecture.classes - 1, 1);
  }
  const Batch batch{frames, trial_frames, labels, trial_label_lengths};

  // From a history of zeros, Adam would step by each gradient's sign, which rounding can flip.
  const std::size_t size = Layout(architecture).size;
  const State start{.weights = noise(size, 1 / std::sqrt(architecture.hidden)),
                    .second_moment = std::vector<float>(size, 1),
                    .updates = 1000};
  backend.set_state(start);
  Outcome outcome{.scores = backend.logits(batch)};
  backend.train(batch, {.learning_rate = 1, .clip_norm = 1, .dropout = 0.25F, .dropout_key = 1});
  outcome.loss = {static_cast<float>(backend.take_totals().loss)};
  outcome.gradient = backend.gradient();
  outcome.change = backend.state().weights;
  for (std::size_t i = 0; i < size; ++i) outcome.change[i] -= start.weights[i];
  backend.set_state({.weights = std::vector<float>(size)});
  return outcome;
}

void compare(std::string_view what, std::span<const float> got, std::span<const float> expected) {
  double error = 0;
  double length = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(got[i] - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  if (std::sqrt(error) <= trial_tolerance * std::sqrt(length)) return;
  throw Error(fmt::format(
      "The GPU and the CPU disagree on a trial step: the {} differs by {:.1f}%. Please report "
      "this, with the output of tools/gpu-check.",
      what, 100 * std::sqrt(error / length)));
}

}  // namespace

void compare_with_cpu(Backend& candidate, const Architecture& architecture) {
  const Outcome got = one_step(candidate, architecture);
  const Outcome expected = one_step(*cpu_backend(architecture, 1), architecture);
  compare("output", got.scores, expected.scores);
  compare("loss", got.loss, expected.loss);
  compare("gradient", got.gradient, expected.gradient);
  // These are too small a part of the whole for a fault in them to show there.
  for (const LayerBlocks& layer : Layout(architecture).layers) {
    for (const Block& block : {layer.forward.time.recurrent, layer.backward.time.recurrent}) {
      compare("recurrent gradient", std::span(got.gradient).subspan(block.offset, block.size()),
              std::span(expected.gradient).subspan(block.offset, block.size()));
    }
  }
  compare("update", got.change, expected.change);
}

}  // namespace headrace::ocr

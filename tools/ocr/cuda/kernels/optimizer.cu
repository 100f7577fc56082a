// An update in three kernels: the gradient's squares, the decision to clip or skip, and the change
// itself. Each sum has a fixed order, so a step repeats exactly.

#include "ocr/cuda/kernels/optimizer.hpp"
#include "ocr/cuda/kernels/warps.hpp"

namespace headrace::gpu {
namespace {

constexpr double adam_beta1 = 0.9;
constexpr double adam_beta2 = 0.999;
constexpr float adam_epsilon = 1e-8F;

constexpr int norm_blocks = 64;
constexpr int norm_warps = norm_blocks * block_warps;

/// What the kernels hand to each other.
struct Decision {
  std::array<double, norm_warps> squares;
  bool finite;
  float gradient_scale;
  float first_correction;
  float second_correction;
};

HEADRACE_KERNEL(block_threads) void sum_squares(Update job, Decision* decision) {
  constexpr std::size_t stride = std::size_t{norm_blocks} * block_threads;
  double sum = 0;
  for (std::size_t item = this_item(); item < job.size; item += stride) {
    const double value = job.gradient[item];
    sum += value * value;
  }
  sum = warp_sum(sum);
  if (lane_index() == 0) decision->squares[this_item() / warp_size] = sum;
}

HEADRACE_DEVICE double sum_of(const double* values, int count) {
  double sum = 0;
  for (int item = lane_index(); item < count; item += warp_size) sum += values[item];
  return warp_sum(sum);
}

HEADRACE_KERNEL(warp_size) void decide(Update job, Decision* decision) {
  const double norm = sqrt(sum_of(decision->squares.data(), norm_warps));
  const double loss = sum_of(job.losses, job.lines);
  if (lane_index() != 0) return;
  job.tally->loss += loss;
  decision->finite = std::isfinite(norm);
  if (!decision->finite) {
    ++job.tally->skipped_updates;
    return;
  }
  const bool clipped = job.clip_norm > 0 && norm > job.clip_norm;
  const auto updates = static_cast<double>(++*job.updates);
  decision->gradient_scale = clipped ? static_cast<float>(job.clip_norm / norm) : 1;
  decision->first_correction = static_cast<float>(1 / (1 - pow(adam_beta1, updates)));
  decision->second_correction = static_cast<float>(1 / (1 - pow(adam_beta2, updates)));
}

HEADRACE_DEVICE float blend(float average, float value, double beta) {
  return static_cast<float>(beta) * average + static_cast<float>(1 - beta) * value;
}

HEADRACE_KERNEL(block_threads) void change_weights(Update job, const Decision* decision) {
  const std::size_t item = this_item();
  if (item >= job.size || !decision->finite) return;
  const float gradient = job.gradient[item] * decision->gradient_scale;
  float& first = job.first_moment[item];
  float direction = 0;
  if (job.adam) {
    float& second = job.second_moment[item];
    first = blend(first, gradient, adam_beta1);
    second = blend(second, gradient * gradient, adam_beta2);
    direction = first * decision->first_correction /
                (sqrtf(second * decision->second_correction) + adam_epsilon);
  } else {
    first = job.momentum * first + gradient;
    direction = first;
  }
  const float decayed = job.weights[item] * (1 - job.learning_rate * job.weight_decay);
  job.weights[item] = decayed - job.learning_rate * direction;
}

}  // namespace

void update_weights(StreamHandle stream, const Update& job, DeviceMemory& scratch) {
  scratch.reserve(sizeof(Decision));
  auto* decision = static_cast<Decision*>(scratch.data());
  launch(stream, {norm_blocks, block_threads}, sum_squares, job, decision);
  launch(stream, {1, warp_size}, decide, job, decision);
  launch(stream, thread_per_item(job.size), change_weights, job, decision);
}

}  // namespace headrace::gpu

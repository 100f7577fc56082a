#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ocr/model/network.hpp"

struct CUstream_st;  // NOLINT(readability-identifier-naming): what a cudaStream_t points to.

namespace headrace::ocr {

/// A process's place among those that share something, such as some cores or some GPUs.
struct Seat {
  int index = 0;
  int count = 1;

  bool operator==(const Seat&) const = default;
};

/// Padded lines in host memory, in any order of length. Padding may hold anything, NaN included.
struct Batch {
  std::span<const float> frames{};                ///< [lines][max_frames()][features]
  std::span<const std::int64_t> frame_counts{};   ///< [lines], each 0 or more
  std::span<const std::int64_t> labels{};         ///< [lines][max_label()]; unused by inference
  std::span<const std::int64_t> label_lengths{};  ///< [lines]; unused by inference

  /// A copy of `frames` that a gpu::Stage has put on Backend::stream(), or null.
  const float* device_frames = nullptr;

  std::size_t lines() const { return frame_counts.size(); }
  std::size_t max_frames(int features) const { return frames.size() / lines() / features; }
  std::size_t max_label() const { return labels.size() / lines(); }
};

enum class Optimizer {
  adam,      ///< AdamW with betas 0.9 and 0.999, epsilon 1e-8, and bias correction.
  momentum,  ///< v = momentum v + g, then w = w - rate v.
};

/// Which lines of a global batch a Batch holds. By default, it is the whole.
struct BatchPart {
  int first = 0;  ///< Its line j is line first + j * stride of the global batch.
  int stride = 1;
  std::int64_t global_lines = 0;

  /// What a line's loss counts for in the gradient.
  float line_weight(const Batch& batch) const {
    return 1 / static_cast<float>(global_lines > 0 ? global_lines : batch.lines());
  }
};

/// How one training step turns its batch into a change of weights. The gradient is that of the
/// summed CTC loss divided by the global batch's lines. A line whose label cannot fit its frames
/// adds nothing to the sum.
struct Step {
  Optimizer optimizer = Optimizer::adam;
  float learning_rate = 1e-3F;
  float momentum = 0.5F;
  float weight_decay = 0;  ///< Decoupled: w is first multiplied by 1 - learning_rate weight_decay.
  float clip_norm = 0;     ///< The longest whole gradient allowed, or 0 for no limit.
  float dropout = 0;       ///< The share of each layer's outputs to drop; see gpu/dropout.hpp.
  std::uint64_t dropout_key = 0;
  BatchPart part{};
};

/// Sums over the steps since the last take_totals().
struct Totals {
  double loss = 0;                    ///< Over the `lines`.
  std::int64_t lines = 0;             ///< Lines whose label fits their frames.
  std::int64_t infeasible_lines = 0;  ///< The others.
  std::int64_t skipped_updates = 0;   ///< Steps that changed nothing: a gradient was not finite.
};

/// All that training changes, in the Layout. It moves freely between back ends.
struct State {
  std::vector<float> weights{};
  std::vector<float> first_moment{};   ///< Adam's m, or momentum's v. Empty means zeros.
  std::vector<float> second_moment{};  ///< Adam's v. Empty means zeros.
  std::int64_t updates = 0;            ///< Updates made, for Adam's bias correction.
};

/// Computes one Architecture on one kind of device. A line's result depends on neither its batch
/// mates nor its padding, and the same calls give the same bits. One thread at a time may call it.
class Backend {
 public:
  virtual ~Backend() = default;

  /// For people, as in "CPU, 2 threads".
  virtual std::string description() const = 0;

  /// The CUDA stream to stage batches on, or null if the back end reads host memory.
  virtual CUstream_st* stream() const { return nullptr; }

  /// Forward, CTC and backward. A batch of no lines has a gradient of zeros. It is done with the
  /// batch's memory when it returns, though the device may not have finished.
  virtual void differentiate(const Batch& batch, const Step& step) = 0;

  /// Clipping and the update, once after each differentiate(). It does not wait for the device.
  virtual void update(const Step& step) = 0;

  void train(const Batch& batch, const Step& step) {
    differentiate(batch, step);
    update(step);
  }

  /// Between those two, lets `edit` change the gradient, in host memory and in the Layout. This and
  /// every call below waits for the device.
  virtual void edit_gradient(const std::function<void(std::span<float>)>& edit) = 0;

  virtual Totals take_totals() = 0;

  /// The last step's gradient before clipping, in the Layout.
  virtual std::vector<float> gradient() = 0;

  /// Scores before softmax, as [lines][max_frames][classes], and zero past a line's end.
  virtual std::vector<float> logits(const Batch& batch) = 0;

  /// Each line's classes by greedy decoding.
  virtual std::vector<std::vector<std::int64_t>> read(const Batch& batch) = 0;

  virtual State state() = 0;
  virtual void set_state(const State& state) = 0;
};

}  // namespace headrace::ocr

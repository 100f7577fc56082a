#include "ocr/cpu/ctc.hpp"

#include <algorithm>
#include <cmath>

#include "ocr/cpu/kernels.hpp"

namespace headrace::ocr::cpu {
namespace {

/// The states that a path passes through: the label's classes, with a blank around each.
///
/// Alpha and beta are logarithms, because the states that matter can be far more than 1e38 times
/// less likely than the best one. Each frame's are shifted so that the largest is zero, because a
/// float as large as a long line's whole loss has too few digits left for the gradient.
class Lattice {
 public:
  Lattice(std::span<const std::int64_t> label, std::size_t blank)
      : classes_(2 * label.size() + 1, blank),
        width_(rounded_up(states(), line_floats)),
        jump_(width_ + reach, log_zero) {
    for (std::size_t i = 0; i < label.size(); ++i) {
      classes_[2 * i + 1] = label[i];
      if (i > 0 && label[i] != label[i - 1]) jump_[2 * i + 1] = 0;
    }
  }

  /// Returns the label's log-probability. backward() needs it to `keep` every frame's alpha.
  double forward(ConstView log_probabilities, bool keep) {
    alphas_.resize((keep ? log_probabilities.rows : 1) * width_);
    std::vector<float> padded(reach + width_, log_zero);
    float* previous = padded.data() + reach;
    previous[0] = 0;
    double shifts = 0;
    for (std::size_t frame = 0; frame < log_probabilities.rows; ++frame) {
      const std::span<float> current = alpha(keep ? frame : 0);
      log_sum(previous, previous - 1, previous - 2, jump_.data(), current);
      emit(log_probabilities[frame], current);
      shifts += subtract_largest(current);
      std::ranges::copy(current, previous);
    }
    const auto [low, high] = std::minmax(padded[reach + states() - 2], previous[states() - 1]);
    return shifts + high + std::log1p(std::exp(static_cast<double>(low) - high));
  }

  /// The gradient by a frame's scores is its softmax minus each class's share of the paths.
  void backward(View log_probabilities, float scale) {
    std::vector<float> next(width_ + reach, log_zero);
    next[states() - 1] = 0;
    std::vector<float> beta(width_);
    for (std::size_t frame = log_probabilities.rows; frame-- > 0;) {
      float* row = log_probabilities[frame];
      log_sum(next.data(), &next[1], &next[2], &jump_[2], beta);
      const std::span<float> paths = alpha(frame);
      add(beta.data(), paths.data(), width_);
      subtract_largest(paths);
      const float path_scale = scale / exponentiate(paths, 1);

      emit(row, beta);
      subtract_largest(beta);
      std::ranges::copy(beta, next.begin());

      exponentiate({row, log_probabilities.columns}, scale);
      for (std::size_t state = 0; state < states(); ++state) {
        row[classes_[state]] -= path_scale * paths[state];
      }
    }
  }

 private:
  static constexpr std::size_t reach = 2;  // A path moves at most this many states in a frame.

  std::size_t states() const { return classes_.size(); }
  std::span<float> alpha(std::size_t frame) { return {&alphas_[frame * width_], width_}; }

  void emit(const float* log_probabilities, std::span<float> to) const {
    for (std::size_t state = 0; state < states(); ++state) {
      to[state] += log_probabilities[classes_[state]];
    }
    std::ranges::fill(to.subspan(states()), log_zero);
  }

  std::vector<std::size_t> classes_;
  std::size_t width_;  // The states, and impossible ones after them that fill the last vector.
  std::vector<float> jump_;  // Zero for the states that a path may enter over the blank before.
  std::vector<float> alphas_;
};

}  // namespace

double ctc_loss_and_gradient(View scores, std::span<const std::int64_t> label, float scale) {
  bool finite = true;
  for (std::size_t frame = 0; frame < scores.rows; ++frame) {
    finite = finite && std::isfinite(sum_of_squares({scores[frame], scores.columns}));
    log_softmax({scores[frame], scores.columns});
  }
  // The vector exponential turns NaN into a number, which would hide it from the check on the
  // gradient.
  if (!finite) return scores[0][0] = std::nanf("");

  Lattice lattice(label, scores.columns - 1);
  const double log_probability = lattice.forward(scores, true);
  lattice.backward(scores, scale);
  return -log_probability;
}

double ctc_log_probability(ConstView log_probabilities, std::span<const std::int64_t> label) {
  return Lattice(label, log_probabilities.columns - 1).forward(log_probabilities, false);
}

std::vector<std::int64_t> greedy_decode(ConstView scores) {
  const auto blank = static_cast<std::int64_t>(scores.columns) - 1;
  std::vector<std::int64_t> classes;
  std::int64_t previous = blank;
  for (std::size_t frame = 0; frame < scores.rows; ++frame) {
    const float* row = scores[frame];
    const std::int64_t best = std::max_element(row, row + scores.columns) - row;
    if (best != blank && best != previous) classes.push_back(best);
    previous = best;
  }
  return classes;
}

}  // namespace headrace::ocr::cpu

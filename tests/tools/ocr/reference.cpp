#include "tests/tools/ocr/reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "ocr/model/dropout.hpp"

namespace headrace::ocr::reference {
namespace {

using Vector = std::vector<double>;
using Sequence = std::vector<Vector>;

constexpr double infinity = std::numeric_limits<double>::infinity();

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double log_add(double a, double b) {
  if (a == -infinity) return b;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// alpha[t][s] is the log-probability of the paths that are in state s at frame t.
Sequence alphas(const Sequence& log_probabilities, const std::vector<std::int64_t>& states) {
  Sequence alpha(log_probabilities.size(), Vector(states.size(), -infinity));
  for (std::size_t t = 0; t < alpha.size(); ++t) {
    for (std::size_t s = 0; s < states.size(); ++s) {
      double before = s < 2 ? 0 : -infinity;
      if (t > 0) before = alpha[t - 1][s];
      if (t > 0 && s > 0) before = log_add(before, alpha[t - 1][s - 1]);
      if (t > 0 && s > 1 && states[s] != states[s - 2]) {
        before = log_add(before, alpha[t - 1][s - 2]);
      }
      alpha[t][s] = before + log_probabilities[t][states[s]];
    }
  }
  return alpha;
}

template <typename Value>
std::vector<Value> reversed(std::vector<Value> values) {
  std::ranges::reverse(values);
  return values;
}

/// Products with the weights, and their reverse passes, which add to the gradient.
struct Parameters {
  std::span<const float> weights;
  std::span<double> gradient;

  /// y += x W
  void apply(const Block& block, const Vector& x, Vector& y) const {
    for (std::size_t row = 0; row < x.size(); ++row) {
      const float* w = &weights[block.offset + row * y.size()];
      for (std::size_t column = 0; column < y.size(); ++column) y[column] += x[row] * w[column];
    }
  }

  /// Returns the gradient by x.
  Vector reverse(const Block& block, const Vector& x, const Vector& by_y) const {
    Vector by_x(x.size());
    for (std::size_t row = 0; row < x.size(); ++row) {
      const std::size_t first = block.offset + row * by_y.size();
      for (std::size_t column = 0; column < by_y.size(); ++column) {
        gradient[first + column] += x[row] * by_y[column];
        by_x[row] += weights[first + column] * by_y[column];
      }
    }
    return by_x;
  }
};

Vector plus(Vector sum, const Vector& addend) {
  std::ranges::transform(sum, addend, sum.begin(), std::plus());
  return sum;
}

/// The three arguments of an LSTM cell, or the gradients by them.
struct Arguments {
  Vector x;
  Vector h;
  Vector c;
};

/// One use of an LSTM cell.
class Lstm {
 public:
  Lstm(Parameters parameters, const CellBlocks& blocks, Arguments given)
      : parameters_(parameters),
        blocks_(blocks),
        units_(blocks.recurrent.rows),
        given_(std::move(given)),
        z_(4 * units_) {
    parameters_.apply(blocks_.input, given_.x, z_);
    parameters_.apply(blocks_.recurrent, given_.h, z_);
    parameters_.apply(blocks_.bias, {1}, z_);
    for (std::size_t unit = 0; unit < units_; ++unit) {
      const auto [i, j, f, o] = gates(unit);
      c_.push_back(f * given_.c[unit] + i * j);
      h_.push_back(o * std::tanh(c_.back()));
    }
  }

  const Vector& h() const { return h_; }
  const Vector& c() const { return c_; }

  Arguments reverse(const Vector& by_h, Vector by_c) const {
    Vector by_z(4 * units_);
    for (std::size_t unit = 0; unit < units_; ++unit) {
      const auto [i, j, f, o] = gates(unit);
      const double squashed = std::tanh(c_[unit]);
      by_c[unit] += by_h[unit] * o * (1 - squashed * squashed);
      by_z[unit] = by_c[unit] * j * i * (1 - i);
      by_z[units_ + unit] = by_c[unit] * i * (1 - j * j);
      by_z[2 * units_ + unit] = by_c[unit] * given_.c[unit] * f * (1 - f);
      by_z[3 * units_ + unit] = by_h[unit] * squashed * o * (1 - o);
      by_c[unit] *= f;
    }
    parameters_.reverse(blocks_.bias, {1}, by_z);
    return {parameters_.reverse(blocks_.input, given_.x, by_z),
            parameters_.reverse(blocks_.recurrent, given_.h, by_z), std::move(by_c)};
  }

 private:
  std::array<double, 4> gates(std::size_t unit) const {
    const auto z = [&](std::size_t gate) { return z_[gate * units_ + unit]; };
    return {logistic(z(0)), std::tanh(z(1)), logistic(z(2) + 1), logistic(z(3))};
  }

  Parameters parameters_;
  CellBlocks blocks_;
  std::size_t units_;
  Arguments given_;
  Vector z_;
  Vector c_;
  Vector h_;
};

/// One direction of one layer, run over a sequence from its first element to its last.
class Run {
 public:
  Run(Parameters parameters, Cell cell, const DirectionBlocks& blocks, Sequence inputs)
      : parameters_(parameters),
        grid_(cell == Cell::grid2lstm),
        blocks_(blocks),
        zeros_(blocks.time.recurrent.rows),
        x_(std::move(inputs)) {
    for (const Vector& x : x_) {
      const Vector m = grid_ ? projected(blocks.project_input, x) : x;
      time_.emplace_back(parameters, blocks.time,
                         time_.empty() ? Arguments{m, zeros_, zeros_}
                                       : Arguments{m, time_.back().h(), time_.back().c()});
      if (!grid_) continue;
      depth_.emplace_back(parameters, blocks.depth,
                          Arguments{m, time_.back().h(), projected(blocks.project_cell, x)});
    }
  }

  Sequence outputs() const {
    Sequence all;
    for (const Lstm& step : grid_ ? depth_ : time_) all.push_back(step.h());
    return all;
  }

  Sequence reverse(const Sequence& by_outputs) const {
    Sequence by_x(x_.size());
    Arguments by_time{{}, zeros_, zeros_};
    for (std::size_t t = x_.size(); t-- > 0;) {
      if (!grid_) {
        by_time = time_[t].reverse(plus(by_time.h, by_outputs[t]), by_time.c);
        by_x[t] = by_time.x;
        continue;
      }
      const Arguments by_depth = depth_[t].reverse(by_outputs[t], zeros_);
      by_time = time_[t].reverse(plus(by_time.h, by_depth.h), by_time.c);
      by_x[t] = plus(parameters_.reverse(blocks_.project_input, x_[t], plus(by_time.x, by_depth.x)),
                     parameters_.reverse(blocks_.project_cell, x_[t], by_depth.c));
    }
    return by_x;
  }

 private:
  Vector projected(const Block& block, const Vector& x) const {
    Vector y = zeros_;
    parameters_.apply(block, x, y);
    return y;
  }

  Parameters parameters_;
  bool grid_;
  DirectionBlocks blocks_;
  Vector zeros_;
  Sequence x_;
  std::vector<Lstm> time_;
  std::vector<Lstm> depth_;
};

/// One line, run through the whole network.
class Network {
 public:
  Network(const Layout& layout, Parameters parameters, Sequence frames, float dropout,
          std::uint64_t key, std::size_t line)
      : layout_(layout),
        parameters_(parameters),
        dropout_(dropout),
        key_(key),
        line_(line),
        top_(std::move(frames)) {
    for (std::size_t layer = 0; layer < layout.layers.size(); ++layer) {
      forward_.emplace_back(parameters, layout.cell, layout.layers[layer].forward, top_);
      backward_.emplace_back(parameters, layout.cell, layout.layers[layer].backward,
                             reversed(top_));
      top_ = forward_.back().outputs();
      const Sequence second = reversed(backward_.back().outputs());
      for (std::size_t t = 0; t < top_.size(); ++t) {
        top_[t].insert(top_[t].end(), second[t].begin(), second[t].end());
      }
      drop(layer, top_);
    }
  }

  Vector logits() const {
    Vector all;
    for (const Vector& frame : top_) {
      Vector scores(layout_.output.columns);
      parameters_.apply(layout_.output, frame, scores);
      parameters_.apply(layout_.output_bias, {1}, scores);
      all.insert(all.end(), scores.begin(), scores.end());
    }
    return all;
  }

  void reverse(const Vector& by_logits) const {
    const std::ptrdiff_t classes = layout_.output.columns;
    Sequence by_top;
    for (auto row = by_logits.begin(); row != by_logits.end(); row += classes) {
      const Vector by_scores(row, row + classes);
      parameters_.reverse(layout_.output_bias, {1}, by_scores);
      by_top.push_back(parameters_.reverse(layout_.output, top_[by_top.size()], by_scores));
    }
    for (std::size_t layer = forward_.size(); layer-- > 0;) {
      drop(layer, by_top);
      Sequence second;
      for (const Vector& both : by_top) {
        second.emplace_back(both.begin() + std::ssize(both) / 2, both.end());
      }
      second = reversed(backward_[layer].reverse(reversed(second)));
      by_top = forward_[layer].reverse(by_top);
      for (std::size_t t = 0; t < by_top.size(); ++t) by_top[t] = plus(by_top[t], second[t]);
    }
  }

 private:
  void drop(std::size_t layer, Sequence& values) const {
    const std::uint32_t key = dropout::line_key(key_, line_, layer);
    std::uint32_t index = 0;
    for (Vector& frame : values) {
      for (double& value : frame) {
        const bool kept = dropout::keeps(key, index++, dropout::threshold(dropout_));
        value = kept ? value / (1.0 - dropout_) : 0;
      }
    }
  }

  const Layout& layout_;
  Parameters parameters_;
  float dropout_;
  std::uint64_t key_;
  std::size_t line_;
  Sequence top_;
  std::vector<Run> forward_;
  std::vector<Run> backward_;
};

}  // namespace

Ctc ctc(std::span<const double> logits, int classes, std::span<const std::int64_t> label) {
  Ctc result{.loss = label.empty() ? 0 : infinity, .gradient = Vector(logits.size())};
  if (logits.empty()) return result;

  Sequence log_probabilities;
  for (auto row = logits.begin(); row != logits.end(); row += classes) {
    const double total = std::accumulate(row, row + classes, -infinity, log_add);
    for (double& value : log_probabilities.emplace_back(row, row + classes)) value -= total;
  }
  std::vector<std::int64_t> states(2 * label.size() + 1, classes - 1);
  for (std::size_t i = 0; i < label.size(); ++i) states[2 * i + 1] = label[i];

  const Sequence alpha = alphas(log_probabilities, states);
  const Sequence mirrored_beta = reversed(alphas(reversed(log_probabilities), reversed(states)));
  const Vector& last = alpha.back();
  result.loss = -log_add(last.back(), label.empty() ? -infinity : last[last.size() - 2]);
  if (result.loss == infinity) return result;

  for (std::size_t t = 0; t < alpha.size(); ++t) {
    double* gradient = &result.gradient[t * classes];
    for (int k = 0; k < classes; ++k) gradient[k] = std::exp(log_probabilities[t][k]);
    for (std::size_t s = 0; s < states.size(); ++s) {
      const double beta = mirrored_beta[t][states.size() - 1 - s] - log_probabilities[t][states[s]];
      gradient[states[s]] -= std::exp(alpha[t][s] + beta + result.loss);
    }
  }
  return result;
}

Result evaluate(const Architecture& architecture, std::span<const float> weights,
                const Batch& batch, float dropout, std::uint64_t dropout_key) {
  const Layout layout(architecture);
  const std::size_t max_frames = batch.max_frames(architecture.features);
  Result result{.gradient = Vector(layout.size)};
  for (std::size_t line = 0; line < batch.lines(); ++line) {
    Sequence frames;
    for (std::int64_t t = 0; t < batch.frame_counts[line]; ++t) {
      const float* first = &batch.frames[(line * max_frames + t) * architecture.features];
      frames.emplace_back(first, first + architecture.features);
    }
    const Network network(layout, {weights, result.gradient}, frames, dropout, dropout_key, line);
    const Vector logits = network.logits();
    result.logits.insert(result.logits.end(), logits.begin(), logits.end());
    result.logits.resize((line + 1) * max_frames * architecture.classes);
    if (batch.label_lengths.empty()) continue;

    const auto label = batch.labels.subspan(line * batch.max_label(), batch.label_lengths[line]);
    const Ctc scored = ctc(logits, architecture.classes, label);
    result.losses.push_back(scored.loss);
    if (scored.loss == infinity) continue;
    result.loss += scored.loss;
    network.reverse(scored.gradient);
  }
  for (double& value : result.gradient) value /= static_cast<double>(batch.lines());
  return result;
}

void update(State& state, std::span<const double> gradient, const Step& step) {
  const double norm =
      std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
  const double scale = step.clip_norm > 0 && norm > step.clip_norm ? step.clip_norm / norm : 1;
  const auto updates = static_cast<double>(++state.updates);
  state.first_moment.resize(gradient.size());
  state.second_moment.resize(gradient.size());
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    const double g = scale * gradient[i];
    double m = step.momentum * state.first_moment[i] + g;
    double change = m;
    if (step.optimizer == Optimizer::adam) {
      m = 0.9 * state.first_moment[i] + 0.1 * g;
      const double v = 0.999 * state.second_moment[i] + 0.001 * g * g;
      state.second_moment[i] = static_cast<float>(v);
      change =
          m / (1 - std::pow(0.9, updates)) / (std::sqrt(v / (1 - std::pow(0.999, updates))) + 1e-8);
    }
    state.first_moment[i] = static_cast<float>(m);
    const double decayed = state.weights[i] * (1.0 - step.learning_rate * step.weight_decay);
    state.weights[i] = static_cast<float>(decayed - step.learning_rate * change);
  }
}

}  // namespace headrace::ocr::reference

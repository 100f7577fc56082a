#include "ocr/cpu/backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "ocr/cpu/ctc.hpp"
#include "ocr/cpu/kernels.hpp"
#include "ocr/cpu/shard.hpp"
#include "ocr/cpu/team.hpp"
#include "ocr/model/label.hpp"

namespace headrace::ocr {
namespace {

/// Every two threads share one Shard of the batch, a direction each. The shards' gradients are
/// summed in a fixed order, so it never matters which thread did what.
class CpuBackend final : public Backend {
 public:
  CpuBackend(const Architecture& architecture, int threads)
      : architecture_(architecture),
        layout_(architecture),
        state_{.weights = std::vector<float>(layout_.size)},
        gradients_(1, std::vector<float>(layout_.size)),
        team_(threads) {}

  std::string description() const override {
    return fmt::format("CPU, {} thread{}", team_.threads(), team_.threads() == 1 ? "" : "s");
  }

  void differentiate(const Batch& batch, const Step& step) override {
    std::vector<cpu::Line> lines = lines_of(batch);
    attach_labels(batch, lines);
    totals_.infeasible_lines +=
        static_cast<std::int64_t>(std::erase_if(lines, [](const auto& line) {
          return std::cmp_less(line.frames.rows, frames_needed(line.label));
        }));
    totals_.lines += std::ssize(lines);

    std::vector<double> losses(batch.lines());
    forward(std::move(lines), {.share = step.dropout, .key = step.dropout_key, .part = step.part},
            [&](const cpu::Line& line, cpu::View scores) {
              const float scale = step.part.line_weight(batch);
              losses[line.place] = cpu::ctc_loss_and_gradient(scores, line.label, scale);
            });
    totals_.loss += std::accumulate(losses.begin(), losses.end(), 0.0);
    backward();
  }

  void update(const Step& step) override {
    if (std::isfinite(gradient_norm_)) {
      change_weights(step, gradient_norm_);
    } else {
      ++totals_.skipped_updates;
    }
  }

  void edit_gradient(const std::function<void(std::span<float>)>& edit) override {
    edit(gradients_.front());
    sum_and_measure(1);
  }

  Totals take_totals() override { return std::exchange(totals_, {}); }

  std::vector<float> gradient() override { return gradients_.front(); }

  std::vector<float> logits(const Batch& batch) override {
    if (batch.lines() == 0) return {};
    const std::size_t line_size = batch.max_frames(architecture_.features) * architecture_.classes;
    std::vector<float> result(batch.lines() * line_size);
    forward(lines_of(batch), {}, [&](const cpu::Line& line, cpu::View scores) {
      float* first = result.data() + line.place * line_size;
      cpu::copy(scores, {first, scores.rows, scores.columns, scores.columns});
    });
    return result;
  }

  std::vector<std::vector<std::int64_t>> read(const Batch& batch) override {
    std::vector<std::vector<std::int64_t>> result(batch.lines());
    forward(lines_of(batch), {}, [&](const cpu::Line& line, cpu::View scores) {
      result[line.place] = cpu::greedy_decode(scores);
    });
    return result;
  }

  State state() override { return state_; }

  void set_state(const State& state) override {
    const auto fits = [this](const auto& moment) {
      return moment.empty() || moment.size() == layout_.size;
    };
    if (state.weights.size() != layout_.size || !fits(state.first_moment) ||
        !fits(state.second_moment)) {
      throw std::invalid_argument("The state belongs to another architecture.");
    }
    std::ranges::copy(state.weights, state_.weights.begin());  // In place: the shards point to it.
    state_.first_moment = state.first_moment;
    state_.second_moment = state.second_moment;
    state_.updates = state.updates;
  }

 private:
  static constexpr std::size_t chunk_size = 32'768;

  std::vector<cpu::Line> lines_of(const Batch& batch) const {
    const auto features = static_cast<std::size_t>(architecture_.features);
    std::vector<cpu::Line> lines;
    for (std::size_t place = 0; place < batch.lines(); ++place) {
      const std::size_t max_frames = batch.max_frames(architecture_.features);
      const auto frames = static_cast<std::size_t>(batch.frame_counts[place]);
      if (frames > max_frames) throw std::invalid_argument("A line is longer than its batch.");
      const float* first = batch.frames.data() + place * max_frames * features;
      lines.push_back({.place = place, .frames = {first, frames, features, features}});
    }
    return lines;
  }

  void attach_labels(const Batch& batch, std::vector<cpu::Line>& lines) const {
    if (batch.label_lengths.size() != lines.size()) {
      throw std::invalid_argument("Training needs a label for each line.");
    }
    const auto in_alphabet = [this](auto id) { return id >= 0 && id < architecture_.classes - 1; };
    for (cpu::Line& line : lines) {
      const auto length = static_cast<std::size_t>(batch.label_lengths[line.place]);
      if (length > batch.max_label()) {
        throw std::invalid_argument("A label is longer than its batch.");
      }
      line.label = batch.labels.subspan(line.place * batch.max_label(), length);
      if (!std::ranges::all_of(line.label, in_alphabet)) {
        throw std::invalid_argument("A label holds a class outside the alphabet.");
      }
    }
  }

  /// Deals the lines out by length, so that the shards get about equal work.
  void deal(std::vector<cpu::Line> lines, cpu::Dropout dropout) {
    std::ranges::sort(lines, std::greater(),
                      [](const auto& line) { return std::pair(line.frames.rows, line.place); });
    busy_shards_ = std::min<std::size_t>((team_.threads() + 1) / 2, lines.size());
    while (shards_.size() < busy_shards_) shards_.emplace_back(layout_, state_.weights.data());
    team_.run(busy_shards_, [&](std::size_t shard) {
      std::vector<cpu::Line> hand;
      for (std::size_t i = shard; i < lines.size(); i += busy_shards_) hand.push_back(lines[i]);
      shards_[shard].load(std::move(hand), dropout);
    });
  }

  /// Calls use(line, scores) for each line, on any thread.
  template <typename Use>
  void forward(std::vector<cpu::Line> lines, cpu::Dropout dropout, const Use& use) {
    const std::size_t count = lines.size();
    deal(std::move(lines), dropout);
    for (std::size_t layer = 0; layer < layout_.layers.size(); ++layer) {
      team_.run(2 * busy_shards_,
                [&](std::size_t task) { shards_[task / 2].forward(layer, task % 2); });
    }
    team_.run(count, [&](std::size_t task) {
      cpu::Shard& shard = shards_[task % busy_shards_];
      const std::size_t line = task / busy_shards_;
      use(shard.lines()[line], shard.scores(line));
    });
  }

  /// Leaves the whole gradient first in gradients_.
  void backward() {
    if (busy_shards_ == 0) std::ranges::fill(gradients_.front(), 0.0F);
    while (gradients_.size() < busy_shards_) gradients_.emplace_back(layout_.size);
    for (std::size_t layer = layout_.layers.size(); layer-- > 0;) {
      team_.run(2 * busy_shards_, [&](std::size_t task) {
        shards_[task / 2].backward(layer, task % 2, gradients_[task / 2].data());
      });
    }
    sum_and_measure(busy_shards_);
  }

  /// Sums so many of gradients_ into the first, and finds its length in the same pass.
  void sum_and_measure(std::size_t shards) {
    std::vector<double> squares(layout_.size / chunk_size + 1);
    for_each_chunk([&](std::size_t first, std::span<float> sum) {
      for (std::size_t shard = 1; shard < shards; ++shard) {
        cpu::add(&gradients_[shard][first], sum.data(), sum.size());
      }
      squares[first / chunk_size] = cpu::sum_of_squares(sum);
    });
    gradient_norm_ = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
  }

  void change_weights(const Step& step, double norm) {
    const bool clipped = step.clip_norm > 0 && norm > step.clip_norm;
    cpu::Update change{.gradient_scale = clipped ? static_cast<float>(step.clip_norm / norm) : 1,
                       .weight_scale = 1 - step.learning_rate * step.weight_decay,
                       .rate = step.learning_rate,
                       .momentum = step.momentum};
    ++state_.updates;
    state_.first_moment.resize(layout_.size);
    if (step.optimizer == Optimizer::momentum) {
      for_each_chunk([&](std::size_t first, std::span<float> chunk) {
        cpu::momentum_update(change, chunk, &state_.first_moment[first], &state_.weights[first]);
      });
      return;
    }
    const auto correction = [this](double beta) {
      return static_cast<float>(1 / (1 - std::pow(beta, static_cast<double>(state_.updates))));
    };
    change.rate *= correction(cpu::adam_beta1);
    change.second_correction = correction(cpu::adam_beta2);
    state_.second_moment.resize(layout_.size);
    for_each_chunk([&](std::size_t first, std::span<float> chunk) {
      cpu::adam_update(change, chunk, &state_.first_moment[first], &state_.second_moment[first],
                       &state_.weights[first]);
    });
  }

  /// Calls visit(offset, part) for each part of the gradient, on any thread.
  template <typename Visit>
  void for_each_chunk(const Visit& visit) {
    team_.run((layout_.size + chunk_size - 1) / chunk_size, [&](std::size_t chunk) {
      const std::size_t first = chunk * chunk_size;
      const std::size_t size = std::min(chunk_size, layout_.size - first);
      visit(first, std::span(gradients_.front()).subspan(first, size));
    });
  }

  Architecture architecture_;
  Layout layout_;
  State state_;
  Totals totals_;
  std::vector<cpu::Shard> shards_;
  std::size_t busy_shards_ = 0;
  std::vector<std::vector<float>> gradients_;  // One for each shard.
  double gradient_norm_ = 0;
  cpu::Team team_;
};

}  // namespace

std::unique_ptr<Backend> cpu_backend(const Architecture& architecture, int threads) {
  return std::make_unique<CpuBackend>(architecture, threads);
}

}  // namespace headrace::ocr

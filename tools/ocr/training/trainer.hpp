#pragma once

#include <chrono>
#include <cstdint>
#include <headrace/headrace.hpp>
#include <memory>
#include <optional>

#include "ocr/data/feed.hpp"
#include "ocr/data/survey.hpp"
#include "ocr/model/backend.hpp"
#include "ocr/model/model.hpp"
#include "ocr/training/checkpoint.hpp"
#include "ocr/training/replica.hpp"
#include "ocr/training/schedule.hpp"

namespace headrace::ocr {

/// How to train.
struct Recipe {
  std::int64_t batch_size = 4;  ///< Over all the ranks.
  Optimizer optimizer = Optimizer::adam;
  float learning_rate = 4e-3F;  ///< The schedule's peak.
  RateShape rate_shape = RateShape::trapezoid;
  float weight_decay = 0.02F;
  float clip_norm = 20;
  float dropout = 0.2F;
  bool augment = true;
  std::uint64_t seed = 0;
  Limits limits{};
};

/// How the few steps up to `step` went.
struct Figures {
  std::int64_t step = 0;
  std::optional<double> loss{};  ///< A line's mean.
  double learning_rate = 0;      ///< Of the last of them.
  double lines_per_second = 0;
  double input_wait = 0;  ///< The share of their time spent waiting for a batch.
};

/// The weights that a run with this seed starts from.
std::vector<float> first_weights(const Model& model, std::uint64_t seed);

/// The batches that a Trainer learns from. `lines` are the rows of transcribed_lines() that were
/// surveyed. Where there are more ranks than a batch has lines, the spare ones get nothing.
std::optional<Dataset> batches_for(const Dataset& lines, const Survey& survey, const Model& model,
                                   const Recipe& recipe, const Ranks& ranks = lone_rank());

/// Takes a back end through a training run, a step at a time. Unless time limits the run, the same
/// arguments give the same weights, however often a new trainer takes over from a checkpoint.
///
/// With several ranks, each has a trainer, made from the same recipe and checkpoint, and step() is
/// collective. They all go by the chief's clock, so they agree on the rate and on the end.
class Trainer {
 public:
  /// `batches` are from batches_for(), and `threads` is for their pipeline. The back end and the
  /// ranks must outlive the trainer. Throws Error if the position in `start` does not fit the
  /// batches.
  Trainer(Backend& backend, const std::optional<Dataset>& batches, const Recipe& recipe,
          Checkpoint start, int threads, Ranks& ranks = lone_rank());

  /// Throws if the data is bad, or if step after step has a gradient that is not finite.
  void step();

  /// Brings the run to an early end, as Schedule::cool_down_from() says.
  void cool_down();

  double fraction() const { return schedule_.fraction(progress().steps, progress().seconds); }
  bool finished() const { return fraction() >= 1; }
  std::int64_t lines() const { return progress().steps * recipe_.batch_size; }
  double epochs() const;

  /// Its counts of skips, like figures(), are renewed every few steps and at the end, as that waits
  /// for the device.
  const Progress& progress() const { return state_.progress; }
  const std::optional<Figures>& figures() const { return figures_; }

  Standing& standing() { return state_.standing; }
  Backend& backend() const { return backend_; }
  Ranks& ranks() const { return ranks_; }

  /// The weights in it are out of date: the back end has the present ones.
  const Model& model() const { return state_.model; }

  /// Where the run stands. It lasts until the next call of any function that is not const.
  /// With several ranks, ask the chief: its checkpoint starts any number of them.
  const Checkpoint& checkpoint();

 private:
  using Clock = std::chrono::steady_clock;

  /// Sums since the last figures.
  struct Stretch {
    std::int64_t steps = 0;
    double loss = 0;
    std::int64_t learnt_lines = 0;
    double seconds = 0;
    double input_seconds = 0;
  };

  Batch next_batch();
  Step next_step() const;
  void count_time(double waited);
  void collect_totals();
  void renew_figures(const Step& last);

  Backend& backend_;
  Ranks& ranks_;
  Replica replica_;
  Recipe recipe_;
  Checkpoint state_;
  Schedule schedule_;
  std::unique_ptr<Feed> batches_;  // Null on a spare rank.
  std::optional<Figures> figures_;
  Stretch stretch_;
  std::int64_t uncollected_steps_ = 0;
  std::int64_t failed_steps_ = 0;  // In a row.
  Clock::time_point counted_until_ = Clock::now();
};

}  // namespace headrace::ocr

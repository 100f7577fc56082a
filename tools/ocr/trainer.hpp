#pragma once

#include <chrono>
#include <cstdint>
#include <headrace/headrace.hpp>
#include <memory>
#include <optional>

#include "ocr/backend.hpp"
#include "ocr/feed.hpp"
#include "ocr/model.hpp"
#include "ocr/schedule.hpp"
#include "ocr/survey.hpp"

namespace headrace::ocr {

/// How to train.
struct Recipe {
  std::int64_t batch_size = 4;
  Optimizer optimizer = Optimizer::adam;
  float learning_rate = 4e-3F;  ///< The schedule's peak.
  float dropout = 0.2F;
  bool augment = true;
  std::uint64_t seed = 0;
  Limits limits{};
};

struct TrainingProgress {
  std::int64_t steps = 0;
  std::int64_t lines = 0;
  double epochs = 0;
  double seconds = 0;   ///< Since the trainer was made, whatever the caller did between steps.
  double fraction = 0;  ///< Of the whole run.

  // These three are brought up to date every few steps and at the end, as that waits for the
  // device.
  std::optional<double> loss{};  ///< A line's mean, over those few steps.
  std::int64_t skipped_lines = 0;
  std::int64_t skipped_updates = 0;
};

/// Takes a back end through a training run, a step at a time, so that the caller can validate, save
/// and report in between. Unless time limits the run, the same arguments give the same weights.
class Trainer {
 public:
  /// Starts from initial_weights(). `lines` are the rows of transcribed_lines() that were surveyed,
  /// and `threads` is for their pipeline. The back end must outlive the trainer.
  Trainer(Backend& backend, const Model& model, const Dataset& lines, const Survey& survey,
          const Recipe& recipe, int threads);

  /// Throws if the data is bad, or if step after step has a gradient that is not finite.
  void step();

  bool finished() const { return progress_.fraction >= 1; }
  const TrainingProgress& progress() const { return progress_; }

 private:
  void collect_totals();

  Backend& backend_;
  Recipe recipe_;
  std::int64_t line_count_;
  Schedule schedule_;
  std::unique_ptr<Feed> batches_;
  TrainingProgress progress_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace headrace::ocr

#include "ocr/training/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "ocr/cuda/device.hpp"
#include "ocr/data/lines.hpp"

namespace headrace::ocr {
namespace {

constexpr std::int64_t most_failed_steps = 50;

/// The independent streams that the seed is split into.
enum Draw : std::uint64_t { weight_draws, pipeline_draws, dropout_draws };

/// All the lines, or as many as fit in about 256 MB.
std::int64_t shuffle_buffer(const Survey& survey) {
  const std::int64_t line_bytes = survey.image_bytes / survey.digest.lines + 1024;
  return std::clamp<std::int64_t>(256'000'000 / line_bytes, 1, survey.digest.lines);
}

/// Those that have a line of each batch.
std::int64_t busy_ranks(const Ranks& ranks, const Recipe& recipe) {
  return std::min<std::int64_t>(ranks.count(), recipe.batch_size);
}

/// More often at first, so that a short run has a curve too.
bool figures_are_due(std::int64_t steps) { return steps % (steps < 100 ? 10 : 50) == 0; }

double in_seconds(std::chrono::duration<double> duration) { return duration.count(); }

}  // namespace

std::vector<float> first_weights(const Model& model, std::uint64_t seed) {
  return initial_weights(model.architecture(), Random(seed).child(weight_draws));
}

std::optional<Dataset> batches_for(const Dataset& lines, const Survey& survey, const Model& model,
                                   const Recipe& recipe, const Ranks& ranks) {
  const Rank rank{.index = ranks.index(), .world_size = busy_ranks(ranks, recipe)};
  if (rank.index >= rank.world_size) return {};
  return training_batches(lines, model, shuffle_buffer(survey), recipe.batch_size, recipe.augment,
                          rank);
}

Trainer::Trainer(Backend& backend, const std::optional<Dataset>& batches, const Recipe& recipe,
                 Checkpoint start, int threads, Ranks& ranks)
    : backend_(backend),
      ranks_(ranks),
      replica_(backend, ranks),
      recipe_(recipe),
      state_(std::move(start)),
      schedule_(
          recipe.limits,
          static_cast<double>(state_.training_lines.lines) / static_cast<double>(recipe.batch_size),
          recipe.rate_shape) {
  IterateOptions options{.seed = Random(recipe.seed).child(pipeline_draws).bits(),
                         .threads = threads};
  if (!state_.position.empty()) options.resume = state_.position;
  if (batches) batches_ = open_feed(batches->iterate(options), backend);
  backend.set_state(
      {state_.model.weights, state_.first_moment, state_.second_moment, state_.updates});
  if (progress().cooling_from > 0) schedule_.cool_down_from(progress().cooling_from);
}

void Trainer::step() {
  const Clock::time_point asked = Clock::now();
  const Batch batch = next_batch();
  const double waited = in_seconds(Clock::now() - asked);
  const Step step = next_step();
  replica_.train(batch, recipe_.batch_size, step);

  count_time(waited);
  ++state_.progress.steps;
  ++uncollected_steps_;
  ++stretch_.steps;
  const bool due = figures_are_due(progress().steps) || finished();
  if (due) collect_totals();
  stretch_.seconds += in_seconds(Clock::now() - asked);  // With the wait for the device.
  if (due) renew_figures(step);
}

void Trainer::cool_down() {
  state_.progress.cooling_from = progress().steps;
  schedule_.cool_down_from(progress().steps);
}

double Trainer::epochs() const {
  return static_cast<double>(lines()) / static_cast<double>(state_.training_lines.lines);
}

const Checkpoint& Trainer::checkpoint() {
  collect_totals();
  State learnt = backend_.state();
  state_.model.weights = std::move(learnt.weights);
  state_.first_moment = std::move(learnt.first_moment);
  state_.second_moment = std::move(learnt.second_moment);
  state_.updates = learnt.updates;
  if (batches_) state_.position = batches_->save();
  return state_;
}

Batch Trainer::next_batch() {
  if (!batches_) return {};
  const Feed::Delivery delivery = batches_->next();
  if (delivery.batch == nullptr) throw std::logic_error("The endless training batches ended.");
  Batch batch = as_batch(*delivery.batch);
  batch.device_frames = delivery.device_frames;
  return batch;
}

Step Trainer::next_step() const {
  const double rate_share = schedule_.rate_share(progress().steps, progress().seconds);
  return {.optimizer = recipe_.optimizer,
          .learning_rate = recipe_.learning_rate * static_cast<float>(rate_share),
          .weight_decay = recipe_.weight_decay,
          .clip_norm = recipe_.clip_norm,
          .dropout = recipe_.dropout,
          .dropout_key = Random(recipe_.seed).child(dropout_draws).child(progress().steps).bits()};
}

void Trainer::count_time(double waited) {
  const Clock::time_point now = Clock::now();
  const double passed = in_seconds(now - std::exchange(counted_until_, now));
  std::array sums{ranks_.is_chief() ? passed : 0, waited};
  ranks_.sum(sums);
  const double mean_wait = sums[1] / static_cast<double>(busy_ranks(ranks_, recipe_));
  state_.progress.seconds += sums[0];
  state_.progress.input_seconds += mean_wait;
  stretch_.input_seconds += mean_wait;
}

void Trainer::collect_totals() {
  const std::int64_t steps = std::exchange(uncollected_steps_, 0);
  const Totals totals = replica_.take_totals();
  if (std::isfinite(totals.loss)) {
    stretch_.loss += totals.loss;
    stretch_.learnt_lines += totals.lines;
  }
  state_.progress.skipped_lines += totals.infeasible_lines;
  state_.progress.skipped_updates += totals.skipped_updates;
  failed_steps_ = totals.skipped_updates == steps ? failed_steps_ + steps : 0;
  if (failed_steps_ < most_failed_steps) return;
  throw std::runtime_error(
      fmt::format("Training stopped at step {}: the last {} gradients were not finite. Lower the "
                  "learning rate.",
                  progress().steps, failed_steps_));
}

void Trainer::renew_figures(const Step& last) {
  const Stretch stretch = std::exchange(stretch_, {});
  figures_ = {
      .step = progress().steps,
      .learning_rate = last.learning_rate,
      .lines_per_second = static_cast<double>(stretch.steps * recipe_.batch_size) / stretch.seconds,
      .input_wait = stretch.input_seconds / stretch.seconds};
  if (stretch.learnt_lines > 0)
    figures_->loss = stretch.loss / static_cast<double>(stretch.learnt_lines);
}

}  // namespace headrace::ocr

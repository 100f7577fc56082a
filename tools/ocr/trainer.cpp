#include "ocr/trainer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ocr/lines.hpp"

namespace headrace::ocr {
namespace {

constexpr std::int64_t steps_between_totals = 50;
constexpr float weight_decay = 0.02F;
constexpr float clip_norm = 20;

/// The independent streams that the seed is split into.
enum Draw : std::uint64_t { weight_draws, pipeline_draws, dropout_draws };

/// All the lines, or as many as fit in about 256 MB.
std::int64_t shuffle_buffer(const Survey& survey) {
  const std::int64_t line_bytes = survey.image_bytes / survey.lines + 1024;
  return std::clamp<std::int64_t>(256'000'000 / line_bytes, 1, survey.lines);
}

}  // namespace

Trainer::Trainer(Backend& backend, const Model& model, const Dataset& lines, const Survey& survey,
                 const Recipe& recipe, int threads)
    : backend_(backend),
      recipe_(recipe),
      line_count_(survey.lines),
      schedule_(recipe.limits,
                static_cast<double>(survey.lines) / static_cast<double>(recipe.batch_size)),
      batches_(open_feed(
          training_batches(lines, model, shuffle_buffer(survey), recipe.batch_size, recipe.augment)
              .iterate(
                  {.seed = Random(recipe.seed).child(pipeline_draws).bits(), .threads = threads}),
          backend)) {
  backend.set_state(
      {.weights = initial_weights(model.architecture(), Random(recipe.seed).child(weight_draws))});
}

void Trainer::step() {
  const Feed::Delivery delivery = batches_->next();
  if (delivery.batch == nullptr) throw std::logic_error("The endless training batches ended.");
  Batch batch = as_batch(*delivery.batch);
  batch.device_frames = delivery.device_frames;
  const double rate_share = schedule_.rate_share(progress_.steps, progress_.seconds);
  backend_.train(
      batch,
      {.optimizer = recipe_.optimizer,
       .learning_rate = recipe_.learning_rate * static_cast<float>(rate_share),
       .weight_decay = weight_decay,
       .clip_norm = clip_norm,
       .dropout = recipe_.dropout,
       .dropout_key = Random(recipe_.seed).child(dropout_draws).child(progress_.steps).bits()});

  ++progress_.steps;
  progress_.lines += recipe_.batch_size;
  progress_.epochs = static_cast<double>(progress_.lines) / static_cast<double>(line_count_);
  progress_.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  progress_.fraction = schedule_.fraction(progress_.steps, progress_.seconds);
  if (progress_.steps % steps_between_totals == 0 || finished()) collect_totals();
}

void Trainer::collect_totals() {
  const Totals totals = backend_.take_totals();
  if (totals.lines > 0 && std::isfinite(totals.loss)) {
    progress_.loss = totals.loss / static_cast<double>(totals.lines);
  }
  progress_.skipped_lines += totals.infeasible_lines;
  progress_.skipped_updates += totals.skipped_updates;
  if (totals.skipped_updates == steps_between_totals) {
    throw std::runtime_error(
        fmt::format("Training stopped at step {}: the last {} gradients were not finite. Lower the "
                    "learning rate.",
                    progress_.steps, steps_between_totals));
  }
}

}  // namespace headrace::ocr

#include "ocr/training/hooks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ocr/data/lines.hpp"
#include "ocr/decode/error_rate.hpp"
#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

constexpr std::int64_t sample_count = 4;

bool validation_is_due(Trainer& trainer, const ValidationPlan& plan) {
  const std::int64_t steps = trainer.progress().steps;
  const std::optional<Score>& latest = trainer.standing().latest;
  if (latest && latest->step == steps) return false;  // The run was resumed just after one.
  if (trainer.finished()) return true;
  return steps == 0 ? plan.at_step_zero : steps % plan.every_steps == 0;
}

/// The samples go to the chief, which writes them down.
Dataset lines_to_measure(const Dataset& lines, const Ranks& ranks) {
  if (ranks.count() == 1) return lines;
  const Dataset share = lines.skip(sample_count).shard(ranks.count(), ranks.index());
  return ranks.is_chief() ? lines.take(sample_count).concatenate(share) : share;
}

/// Nothing if this rank was asked to stop meanwhile.
std::optional<ErrorCounts> count_errors(Turn& turn, const Dataset& lines, int threads) {
  const Trainer& trainer = turn.trainer;
  ErrorCounts errors;
  try {
    read_lines(trainer.backend(), trainer.model(), lines, threads, [&](const Reading& line) {
      if (turn.stop_requested()) throw Cancelled("Training was asked to stop.");
      errors.add(line.text, line.truth);
      if (std::ssize(turn.samples) < sample_count) turn.samples.push_back(line);
    });
  } catch (const Cancelled&) {
    return {};
  }
  return errors;
}

Score pooled_score(const ErrorCounts& own, const Trainer& trainer) {
  std::array sums{static_cast<double>(own.lines), static_cast<double>(own.characters),
                  static_cast<double>(own.character_errors), own.summed_line_rates};
  trainer.ranks().sum(sums);
  const ErrorCounts all{.lines = std::llround(sums[0]),
                        .characters = std::llround(sums[1]),
                        .character_errors = std::llround(sums[2]),
                        .summed_line_rates = sums[3]};
  return {.step = trainer.progress().steps,
          .cer = all.cer(),
          .label_error_rate = all.label_error_rate()};
}

bool is_out_of_patience(const Standing& standing, std::int64_t patience) {
  return patience > 0 && standing.stale >= patience;
}

void write_figures(EventFile& events, const Figures& figures) {
  if (figures.loss) events.add_scalar(figures.step, "train/loss", *figures.loss);
  events.add_scalar(figures.step, "train/learning_rate", figures.learning_rate);
  events.add_scalar(figures.step, "train/lines_per_second", figures.lines_per_second);
  events.add_scalar(figures.step, "train/input_wait", figures.input_wait);
}

/// What the network is given, as dark ink on white, the right way round.
std::vector<std::uint8_t> picture_of(std::span<const float> frames, const Framing& framing) {
  const std::size_t width = frames.size() / framing.height;
  std::vector<std::uint8_t> grey(frames.size());
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::size_t column = i / framing.height;
    const std::size_t x = framing.right_to_left ? width - 1 - column : column;
    grey[i % framing.height * width + x] = std::lround(255 * (1 - frames[i]));
  }
  return grey;
}

void write_pictures(EventFile& events, std::int64_t step, const Dataset& lines,
                    const Framing& framing) {
  int number = 0;
  for (const Element& line : framed(lines.take(sample_count), framing).iterate({.threads = 1})) {
    events.add_image(step, fmt::format("samples/{}/image", ++number),
                     picture_of(line["frames"].values<float>(), framing), framing.height);
  }
}

void write_readings(EventFile& events, std::int64_t step, const std::vector<Reading>& samples) {
  int number = 0;
  for (const Reading& line : samples) {
    // In an indented block, Markdown leaves the text as it is.
    events.add_text(step, fmt::format("samples/{}/reading", ++number),
                    fmt::format("    line:  {}\n    truth: {}\n    read:  {}", printable(line.name),
                                printable(to_utf8(line.truth)), printable(to_utf8(line.text))));
  }
}

}  // namespace

// Reading a line costs a third of learning it, so this holds measuring under 6% of the time. The
// floor keeps a small book from using up its patience before the network has begun to read.
std::int64_t default_validation_steps(std::int64_t training_lines, std::int64_t measured_lines,
                                      std::int64_t batch_size) {
  const std::int64_t lines =
      std::max(std::min<std::int64_t>(training_lines, 50'000), 6 * measured_lines);
  return std::max<std::int64_t>((lines + batch_size - 1) / batch_size, 200);
}

Hook validation(const Dataset& lines, const ValidationPlan& plan) {
  return [=](Turn& turn) {
    if (!validation_is_due(turn.trainer, plan)) return;
    Ranks& ranks = turn.trainer.ranks();
    const auto errors = count_errors(turn, lines_to_measure(lines, ranks), plan.threads);
    if (ranks.any(!errors)) {
      turn.last = true;  // The validation is still due when the run is resumed.
      return;
    }
    turn.score = pooled_score(errors.value(), turn.trainer);
    turn.trainer.standing().latest = turn.score;
  };
}

Hook keep_best(Metric metric) {
  const auto error = metric == Metric::cer ? &Score::cer : &Score::label_error_rate;
  return [error](Turn& turn) {
    if (!turn.score) return;
    Standing& standing = turn.trainer.standing();
    const bool improved = !standing.best || *turn.score.*error < *standing.best.*error;
    // While the run cools down, the count stays as the reason for it.
    if (turn.trainer.progress().cooling_from == 0)
      standing.stale = improved ? 0 : standing.stale + 1;
    turn.new_best = improved || *turn.score.*error == *standing.best.*error;
    if (!turn.new_best) return;
    standing.best = turn.score;
    standing.best_weights = turn.trainer.backend().state().weights;
  };
}

Hook early_stopping(std::int64_t patience) {
  return [patience](Turn& turn) {
    Trainer& trainer = turn.trainer;
    if (trainer.finished() || trainer.progress().cooling_from > 0) return;
    if (is_out_of_patience(trainer.standing(), patience)) trainer.cool_down();
  };
}

void reconsider_early_stop(Checkpoint& checkpoint, std::int64_t patience) {
  if (checkpoint.progress.cooling_from == 0 || is_out_of_patience(checkpoint.standing, patience))
    return;
  checkpoint.progress.cooling_from = 0;
  checkpoint.standing.stale = 0;
}

Hook summaries(EventFile& events, const Dataset& lines, const std::string& name) {
  return [&events, lines, name, pictured = false](Turn& turn) mutable {
    const std::int64_t step = turn.trainer.progress().steps;
    const std::optional<Figures>& figures = turn.trainer.figures();
    if (figures && figures->step == step) write_figures(events, *figures);
    if (!turn.score) return;
    events.add_scalar(step, name + "/cer", turn.score->cer);
    events.add_scalar(step, name + "/label_error_rate", turn.score->label_error_rate);
    write_readings(events, step, turn.samples);
    if (!pictured) write_pictures(events, step, lines, turn.trainer.model().framing);
    pictured = true;  // They never change.
  };
}

Hook checkpoints(ModelDirectory& directory, const CheckpointPlan& plan) {
  return [&directory, plan, saved = std::optional<Progress>()](Turn& turn) mutable {
    const Progress& now = turn.trainer.progress();
    if (!saved) saved = now;
    const bool by_steps =
        plan.every_steps && now.steps > saved->steps && now.steps % *plan.every_steps == 0;
    const bool by_time = now.seconds - saved->seconds >= plan.every_seconds;
    if (!by_steps && !by_time && !turn.new_best && !turn.last) return;
    directory.save(turn.trainer.checkpoint(), plan.keep);
    saved = now;
  };
}

}  // namespace headrace::ocr

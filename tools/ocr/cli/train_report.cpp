#include "ocr/cli/train_report.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "ocr/cli/report.hpp"
#include "ocr/model/model_file.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

constexpr double seconds_between_lines = 60;

std::string error_rates(const ocr::Score& score, const TrainOptions& options) {
  std::string text = "CER " + as_percent(score.cer);
  if (options.metric == ocr::Metric::label_error_rate) {
    text += ", label error rate " + as_percent(score.label_error_rate);
  }
  return text;
}

/// The bar cuts this to fit, so the most telling figures come first. It shows the speed itself.
std::string training_status(ocr::Trainer& trainer, const TrainOptions& options) {
  std::string text = fmt::format("epoch {:.1f}", trainer.epochs());
  const std::optional<ocr::Figures>& figures = trainer.figures();
  if (figures && figures->loss) text += fmt::format("  loss {:.2f}", *figures->loss);
  if (const std::optional<ocr::Score>& score = trainer.standing().latest) {
    text += fmt::format("  {} {}", options.valid.empty() ? "train" : "valid",
                        error_rates(*score, options));
  }
  if (!figures) return text;
  return text + fmt::format("  rate {:.1e}  input wait {:.1f}%", figures->learning_rate,
                            100 * figures->input_wait);
}

void print_progress_line(const ocr::Turn& turn, const std::string& status) {
  const ocr::Progress& progress = turn.trainer.progress();
  const std::optional<ocr::Figures>& figures = turn.trainer.figures();
  terminal::print_note(fmt::format(
      "{}  step {}  {}{}{}", terminal::as_duration(progress.seconds), with_commas(progress.steps),
      status, figures ? fmt::format("  {:.0f} lines/s", figures->lines_per_second) : "",
      turn.new_best ? "  best" : ""));
}

void warn_of_skips(const ocr::Progress& progress) {
  if (progress.skipped_lines > 0) {
    terminal::print_note(
        fmt::format("warning: the lines listed when the run began were skipped {} in all.",
                    counted(progress.skipped_lines, "time")));
  }
  if (progress.skipped_updates > 0) {
    terminal::print_note(fmt::format("warning: skipped {} whose gradient was not finite.",
                                     counted(progress.skipped_updates, "update")));
  }
}

}  // namespace

void announce_run(const ocr::Checkpoint& start, std::string_view devices) {
  const ocr::Model& model = start.model;
  terminal::print_note(fmt::format("Training {} x {} {} on {} with {}{} ({}).", model.layers,
                                   model.cell == ocr::Cell::lstm ? "BiLSTM" : "BiGrid2LSTM",
                                   model.hidden, counted(start.training_lines.lines, "line"),
                                   counted(std::ssize(model.alphabet), "different character"),
                                   model.framing.right_to_left ? ", right to left" : "", devices));
}

void announce_ranks(std::int64_t ranks, std::int64_t batch_size) {
  if (ranks == 1) return;
  terminal::print_note(fmt::format("{} share each batch of {}.", counted(ranks, "rank"),
                                   counted(batch_size, "line")));
  if (ranks <= batch_size) return;
  terminal::print_note(
      fmt::format("warning: that leaves {} with nothing to learn from. A new run could have "
                  "--batch-size {} or more.",
                  counted(ranks - batch_size, "rank"), ranks));
}

void announce_continuation(const ocr::Trainer& trainer, const TrainOptions& options,
                           const std::vector<std::string>& changes) {
  const ocr::Progress& progress = trainer.progress();
  const std::string place = fmt::format("step {}, after {}", with_commas(progress.steps),
                                        terminal::as_duration(progress.seconds));
  if (trainer.finished()) {
    terminal::print_note(fmt::format(
        "This run has already finished, at {}. To train on, raise {}.", place,
        progress.cooling_from > 0 ? "--patience" : "--max-steps, --epochs or --max-seconds"));
  } else {
    terminal::print_note(fmt::format("Continuing from {}.", place));
  }
  for (const std::string& change : changes) terminal::print_note(fmt::format("  {}.", change));
  if (options.init_from) terminal::print_note("  --init-from is not read again.");
}

ocr::Hook progress_display(terminal::ProgressBar& bar, const TrainOptions& options) {
  return [&bar, &options, printed_at = std::optional<double>()](ocr::Turn& turn) mutable {
    const ocr::Progress& progress = turn.trainer.progress();
    const std::string status = training_status(turn.trainer, options);
    if (!printed_at) printed_at = progress.seconds;
    if (turn.score || progress.seconds - *printed_at >= seconds_between_lines) {
      print_progress_line(turn, status);
      printed_at = progress.seconds;
    }
    if (progress.cooling_from > 0 && progress.cooling_from == progress.steps) {
      terminal::print_note(fmt::format(
          "Stopping early: {} brought no improvement. First the learning rate falls to zero.",
          counted(turn.trainer.standing().stale, "validation")));
    }
    bar.update({turn.trainer.lines(), turn.trainer.fraction(), status});
    if (turn.last) bar.clear();
  };
}

void print_result(ocr::Trainer& trainer, const TrainOptions& options) {
  const ocr::Progress& progress = trainer.progress();
  warn_of_skips(progress);
  const ocr::Standing& standing = trainer.standing();
  const bool validated = standing.best.has_value();
  const ocr::Score score = validated ? *standing.best : standing.latest.value();
  const std::string model = std::filesystem::path(options.model_dir) /
                            (validated ? ocr::best_model_name : ocr::last_model_name);
  if (!options.json) {
    terminal::print_line(
        fmt::format("{}: {} on {}, after {} in {}", printable(model), error_rates(score, options),
                    validated ? "the validation lines" : "a sample of the training lines",
                    counted(progress.steps, "step"), terminal::as_duration(progress.seconds)));
    return;
  }
  const std::string lines = validated ? "valid" : "train";
  print_json({{"model", model},
              {"model_step", score.step},
              {lines + "_cer", score.cer},
              {lines + "_label_error_rate", score.label_error_rate},
              {"steps", progress.steps},
              {"epochs", trainer.epochs()},
              {"seconds", progress.seconds},
              {"input_wait", progress.input_seconds / progress.seconds},
              {"stopped_early", progress.cooling_from > 0},
              {"skipped_lines", progress.skipped_lines},
              {"skipped_updates", progress.skipped_updates}});
}

}  // namespace headrace::ocrtool

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "lib/text.hpp"
#include "ocr/training/hooks.hpp"
#include "ocrtool/commands.hpp"
#include "ocrtool/stop_signals.hpp"
#include "ocrtool/train_report.hpp"
#include "ocrtool/train_start.hpp"
#include "terminal/console.hpp"

namespace headrace::ocrtool {
namespace {

/// Without validation lines, this many training lines show how the run is going.
constexpr std::int64_t sampled_lines = 100;

Dataset measured_lines(const Corpora& corpora) {
  return corpora.validation ? corpora.validation->lines
                            : corpora.training.lines.take(sampled_lines);
}

/// The hooks that steer the run. They write nothing.
std::vector<ocr::Hook> deciding_hooks(const TrainOptions& options, const Corpora& corpora) {
  const std::int64_t usual_steps = ocr::default_validation_steps(
      corpora.training.survey.digest.lines,
      corpora.validation ? corpora.validation->survey.digest.lines : sampled_lines,
      options.recipe.batch_size);
  const ocr::Hook validation = ocr::validation(
      measured_lines(corpora), {.every_steps = options.valid_steps.value_or(usual_steps),
                                .at_step_zero = options.init_from.has_value(),
                                .threads = options.hardware.threads});
  if (!corpora.validation) return {validation};
  return {validation, ocr::keep_best(options.metric), ocr::early_stopping(options.patience)};
}

void run_with_hooks(ocr::Trainer& trainer, const TrainOptions& options, const Corpora& corpora,
                    ocr::ModelDirectory& directory, bool resumed) {
  ocr::EventFile events(options.model_dir, resumed ? trainer.progress().steps + 1 : 0);
  terminal::ProgressBar bar("lines");
  std::vector<ocr::Hook> hooks = deciding_hooks(options, corpora);
  hooks.push_back(
      ocr::summaries(events, measured_lines(corpora), corpora.validation ? "valid" : "train"));
  hooks.push_back(ocr::checkpoints(directory, options.checkpoints));
  hooks.push_back(progress_display(bar, options));
  catch_stop_signals();
  try {
    ocr::run_loop(trainer, hooks, stop_requested);
  } catch (const std::runtime_error& error) {
    const auto saved = directory.checkpoints();
    if (saved.empty()) throw;
    throw std::runtime_error(fmt::format(
        "{}\nOnce that is put right, the run can continue from its checkpoint at step {}.",
        error.what(), with_commas(saved.rbegin()->first)));
  }
}

ocr::Trainer open_trainer(ocr::Backend& backend, const TrainOptions& options,
                          const Corpus& training, ocr::Checkpoint start) {
  const Dataset batches =
      ocr::batches_for(training.lines, training.survey, start.model, options.recipe);
  try {
    return {backend, batches, options.recipe, std::move(start), options.hardware.threads};
  } catch (const Error& error) {
    if (error.op() != "resume") throw;
    throw another_run(options, {"the files of --train differ: " + error.reason()});
  }
}

void warn(std::string_view problem) { terminal::print_note(fmt::format("warning: {}", problem)); }

/// Returns the changes that the run goes on with.
std::vector<std::string> renew_settings(ocr::Checkpoint& start, const TrainOptions& options,
                                        const ocr::Backend& backend) {
  if (options.beam_width) start.model.beam_width = *options.beam_width;
  ocr::Settings settings = settings_of(options);
  settings["--beam-width"] = fmt::to_string(start.model.beam_width);
  settings["the device"] = backend.description();  // It has a say in the last bits of the weights.
  ocr::reconsider_early_stop(start, options.patience);
  const ocr::Settings old = std::exchange(start.settings, settings);
  return setting_changes(settings, old).allowed;
}

}  // namespace

int train(const TrainOptions& options) {
  // A directory that exists is locked at once. A new one is not made until the data has passed.
  std::optional<ocr::ModelDirectory> directory;
  std::optional<ocr::Checkpoint> saved;
  if (std::error_code ignored; std::filesystem::exists(options.model_dir, ignored)) {
    saved = directory.emplace(options.model_dir).load(warn);
  }
  const bool resumed = saved.has_value();
  const Corpora corpora = open_corpora(options);
  if (resumed) require_same_run(options, corpora, *saved);
  ocr::Checkpoint start = resumed ? std::move(*saved) : begin_run(options, corpora);
  const auto backend = options.hardware.open(start.model.architecture());
  if (!directory && directory.emplace(options.model_dir).load(warn)) {
    throw std::runtime_error(
        fmt::format("{}: another trainer has begun a run there meanwhile.", options.model_dir));
  }

  announce_run(start, *backend);
  const std::vector<std::string> changes = renew_settings(start, options, *backend);
  ocr::Trainer trainer = open_trainer(*backend, options, corpora.training, std::move(start));
  if (resumed) announce_continuation(trainer, options, changes);
  run_with_hooks(trainer, options, corpora, *directory, resumed);
  if (stop_requested()) {
    terminal::print_note(
        fmt::format("Stopped and saved at step {}. The same command continues from there.",
                    with_commas(trainer.progress().steps)));
    obey_stop_signal();
  }
  print_result(trainer, options);
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool

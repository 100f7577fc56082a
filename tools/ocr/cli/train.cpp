#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "ocr/cli/commands.hpp"
#include "ocr/cli/job.hpp"
#include "ocr/cli/placement.hpp"
#include "ocr/cli/stop_signals.hpp"
#include "ocr/cli/train_report.hpp"
#include "ocr/cli/train_start.hpp"
#include "ocr/training/hooks.hpp"
#include "terminal/console.hpp"
#include "terminal/text.hpp"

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

void run_until_stopped(ocr::Trainer& trainer, const std::vector<ocr::Hook>& hooks) {
  catch_stop_signals();
  ocr::run_loop(trainer, hooks, [] { return stop_signal() != 0; });
}

void run_as_chief(ocr::Trainer& trainer, const TrainOptions& options, const Corpora& corpora,
                  ocr::ModelDirectory& directory, bool resumed) {
  ocr::EventFile events(options.model_dir, resumed ? trainer.progress().steps + 1 : 0);
  terminal::ProgressBar bar("lines");
  std::vector<ocr::Hook> hooks = deciding_hooks(options, corpora);
  hooks.push_back(
      ocr::summaries(events, measured_lines(corpora), corpora.validation ? "valid" : "train"));
  hooks.push_back(ocr::checkpoints(directory, options.checkpoints));
  hooks.push_back(progress_display(bar, options));
  try {
    run_until_stopped(trainer, hooks);
  } catch (const std::runtime_error& error) {
    const auto saved = directory.checkpoints();
    if (saved.empty()) throw;
    throw std::runtime_error(fmt::format(
        "{}\nOnce that is put right, the run can continue from its checkpoint at step {}.",
        error.what(), with_commas(saved.rbegin()->first)));
  }
}

ocr::Trainer open_trainer(ocr::Backend& backend, const TrainOptions& options,
                          const Corpus& training, ocr::Checkpoint start, ocr::Ranks& ranks) {
  const std::optional<Dataset> batches =
      ocr::batches_for(training.lines, training.survey, start.model, options.recipe, ranks);
  try {
    return {backend, batches, options.recipe, std::move(start), options.hardware.threads, ranks};
  } catch (const Error& error) {
    if (error.op() != "resume") throw;
    throw another_run(options, {"the files of --train differ: " + error.reason()});
  }
}

void warn(std::string_view problem) { terminal::print_note(fmt::format("warning: {}", problem)); }

/// Returns the changes that the run goes on with.
std::vector<std::string> renew_settings(ocr::Checkpoint& start, const TrainOptions& options,
                                        const std::string& devices, const ocr::Ranks& ranks) {
  if (options.beam_width) start.model.beam_width = *options.beam_width;
  if (options.language_weight) start.model.language_weight = *options.language_weight;
  ocr::Settings settings = settings_of(options);
  settings["--beam-width"] = fmt::to_string(start.model.beam_width);
  settings["--language-weight"] = fmt::to_string(start.model.language_weight);
  // These two have a say in the last bits of the weights.
  settings["the device"] = devices;
  settings["the number of ranks"] = fmt::to_string(ranks.count());
  ocr::reconsider_early_stop(start, options.patience);
  const ocr::Settings old = std::exchange(start.settings, settings);
  return setting_changes(settings, old).allowed;
}

/// Collective. The chief's checkpoint, or a new one, since the others never see its directory.
ocr::Checkpoint starting_point(std::optional<ocr::Checkpoint> saved, const TrainOptions& options,
                               const Corpora& corpora, ocr::Ranks& ranks) {
  if (!ranks.is_chief()) return ocr::parse_checkpoint(ranks.from_chief({}));
  if (saved) require_same_run(options, corpora, *saved);
  ocr::Checkpoint start = saved ? std::move(*saved) : begin_run(options, corpora);
  if (ranks.count() > 1) ranks.from_chief(ocr::serialize_checkpoint(start));
  return start;
}

/// Collective. If a signal has reached any rank, they all end by it.
void end_if_signalled(const ocr::Trainer& trainer) {
  ocr::Ranks& ranks = trainer.ranks();
  int signal = 0;
  for (const std::string& number : ranks.from_each(std::to_string(stop_signal()))) {
    signal = std::max(signal, std::stoi(number));
  }
  if (signal == 0) return;
  if (ranks.is_chief()) {
    terminal::print_note(
        fmt::format("Stopped and saved at step {}. The same command continues from there.",
                    with_commas(trainer.progress().steps)));
  }
  ranks.wait_for_all();  // Once one has ended, the launcher kills the rest.
  obey_stop_signal(signal);
}

void train_as_rank(const TrainOptions& options, ocr::Ranks& ranks) {
  // A directory that exists is locked at once. A new one is not made until the data has passed.
  std::optional<ocr::ModelDirectory> directory;
  std::optional<ocr::Checkpoint> saved;
  if (std::error_code ignored;
      ranks.is_chief() && std::filesystem::exists(options.model_dir, ignored)) {
    saved = directory.emplace(options.model_dir).load(warn);
  }
  const bool resumed = ranks.any(saved.has_value());
  const Corpora corpora = open_corpora(options, ranks);
  ocr::Checkpoint start = starting_point(std::move(saved), options, corpora, ranks);
  if (!resumed) check_lines(corpora, start.model, options.hardware.threads, ranks);
  const auto [backend, devices] = open_devices(options.hardware, start.model.architecture(), ranks);
  if (ranks.is_chief() && !directory && directory.emplace(options.model_dir).load(warn)) {
    throw std::runtime_error(
        fmt::format("{}: another trainer has begun a run there meanwhile.", options.model_dir));
  }

  if (ranks.is_chief()) {
    announce_run(start, devices);
    announce_ranks(ranks.count(), options.recipe.batch_size);
  }
  const std::vector<std::string> changes = renew_settings(start, options, devices, ranks);
  ocr::Trainer trainer = open_trainer(*backend, options, corpora.training, std::move(start), ranks);
  if (directory) {
    if (resumed) announce_continuation(trainer, options, changes);
    run_as_chief(trainer, options, corpora, *directory, resumed);
  } else {
    run_until_stopped(trainer, deciding_hooks(options, corpora));
  }
  end_if_signalled(trainer);
  if (ranks.is_chief()) print_result(trainer, options);
}

}  // namespace

int train(const TrainOptions& options) {
  ocr::Ranks& ranks = job_ranks();
  require_chiefs_flags(options, ranks);
  warn_of_idle_cores(ranks);
  train_as_rank(options, ranks);
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool

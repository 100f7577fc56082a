#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "lib/text.hpp"
#include "ocr/error_rate.hpp"
#include "ocr/model_file.hpp"
#include "ocr/reading.hpp"
#include "ocr/survey.hpp"
#include "ocrtool/commands.hpp"
#include "ocrtool/report.hpp"
#include "terminal/console.hpp"
#include "terminal/progress.hpp"

namespace headrace::ocrtool {
namespace {

namespace fs = std::filesystem;
using terminal::print_note;

/// Without validation lines, this many training lines show how the run is going.
constexpr std::int64_t sampled_lines = 100;

void refuse_to_overwrite(const fs::path& directory) {
  for (const char* name : {ocr::best_model_name, ocr::last_model_name}) {
    if (!fs::exists(directory / name)) continue;
    throw std::runtime_error(
        fmt::format("{} already holds a model, {}. Choose another --model-dir, or remove that one.",
                    directory.string(), name));
  }
}

void make_writable(const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (!error && access(directory.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (!error) return;
  throw std::runtime_error(
      fmt::format("{}: cannot write models there: {}.", directory.string(), error.message()));
}

/// Lines, and what one pass over them showed.
struct Corpus {
  Dataset lines;
  ocr::Survey survey;
};

Corpus open_corpus(const std::vector<std::string>& records, const TrainOptions& options) {
  // Shards often follow the books' order, so reading several at once helps the shuffle.
  const Dataset lines =
      ocr::transcribed_lines(tfrecord(records, {.num_parallel_reads = 8}), options.keys);
  terminal::ProgressBar bar("lines");
  ocr::Survey survey = ocr::survey_lines(
      lines, options.model.framing, options.hardware.threads,
      [&](std::int64_t done) { bar.update({.done = done, .status = "checking"}); });
  require_lines(survey.lines, records);
  return {lines, std::move(survey)};
}

void check_learnable(const ocr::Survey& survey) {
  if (survey.characters.empty()) {
    throw std::runtime_error("Every transcription is empty, so there is nothing to learn.");
  }
  if (survey.unlearnable.empty()) return;
  print_note(fmt::format("warning: skipping {} with more text than the image has room for:",
                         counted(std::ssize(survey.unlearnable), "line")));
  for (const ocr::UnlearnableLine& line : survey.unlearnable) {
    print_note(fmt::format("  {}: needs {}, has {}", printable(line.name),
                           counted(line.frames_needed, "frame"), with_commas(line.frames)));
  }
  print_note("Check that each shows one upright line. For narrow type, lower --frame-columns.");
  if (std::ssize(survey.unlearnable) == survey.lines) {
    throw std::runtime_error("No line is left to learn from.");
  }
}

/// Measures and saves the model about once an epoch, and reports how the run went.
class Milestones {
 public:
  Milestones(const TrainOptions& options, ocr::Model model, ocr::Backend& backend,
             const Corpus& training, const std::optional<Corpus>& validation)
      : options_(options),
        model_(std::move(model)),
        backend_(backend),
        validating_(validation.has_value()),
        measured_(validation ? validation->lines : training.lines.take(sampled_lines)) {
    // Reading a line costs a third of learning it, so this holds measuring under 6% of the time.
    const std::int64_t measured = validation ? validation->survey.lines : sampled_lines;
    const std::int64_t lines =
        std::max(std::min<std::int64_t>(training.survey.lines, 50'000), 6 * measured);
    interval_ = (lines + options.recipe.batch_size - 1) / options.recipe.batch_size;
  }

  bool due(const ocr::TrainingProgress& progress) const { return progress.steps % interval_ == 0; }

  void pass(const ocr::TrainingProgress& progress) {
    model_.weights = backend_.state().weights;
    ocr::save_model(model_, path(ocr::last_model_name));
    ocr::ErrorCounts errors;
    ocr::read_lines(backend_, model_, measured_, options_.hardware.threads,
                    [&](const ocr::Reading& line) { errors.add(line.text, line.truth); });
    cer_ = errors.cer();
    if (validating_ && (!best_cer_ || *cer_ <= *best_cer_)) {
      best_cer_ = cer_;
      ocr::save_model(model_, path(ocr::best_model_name));
    }
    print_note(fmt::format("{}  step {}  {}", terminal::as_duration(progress.seconds),
                           with_commas(progress.steps), status(progress)));
  }

  std::string status(const ocr::TrainingProgress& progress) const {
    std::string text = fmt::format("epoch {:.1f}", progress.epochs);
    if (progress.loss) text += fmt::format("  loss {:.2f}", *progress.loss);
    if (cer_)
      text += fmt::format("  {} CER {}", validating_ ? "valid" : "train", as_percent(*cer_));
    return text;
  }

  void print_result(const ocr::TrainingProgress& progress) const {
    const std::string model = path(validating_ ? ocr::best_model_name : ocr::last_model_name);
    if (options_.json) {
      nlohmann::ordered_json result{{"model", model},
                                    {"steps", progress.steps},
                                    {"epochs", progress.epochs},
                                    {"seconds", progress.seconds},
                                    {"skipped_lines", progress.skipped_lines},
                                    {"skipped_updates", progress.skipped_updates}};
      result[validating_ ? "valid_cer" : "train_cer"] = best_cer_.value_or(*cer_);
      terminal::print_line(as_json_line(result));
      return;
    }
    terminal::print_line(fmt::format(
        "{}: CER {} on {}, after {} in {}", printable(model), as_percent(best_cer_.value_or(*cer_)),
        validating_ ? "the validation lines" : "a sample of the training lines",
        counted(progress.steps, "step"), terminal::as_duration(progress.seconds)));
  }

 private:
  fs::path path(const char* name) const { return fs::path(options_.model_dir) / name; }

  const TrainOptions& options_;
  ocr::Model model_;
  ocr::Backend& backend_;
  bool validating_;
  Dataset measured_;
  std::int64_t interval_ = 0;
  std::optional<double> cer_;
  std::optional<double> best_cer_;
};

void warn_of_skips(const ocr::TrainingProgress& progress) {
  if (progress.skipped_lines > 0) {
    print_note(fmt::format("warning: the lines listed at the start were skipped {} in all.",
                           counted(progress.skipped_lines, "time")));
  }
  if (progress.skipped_updates > 0) {
    print_note(fmt::format("warning: skipped {} whose gradient was not finite.",
                           counted(progress.skipped_updates, "update")));
  }
}

}  // namespace

int train(const TrainOptions& options) {
  refuse_to_overwrite(options.model_dir);
  const Corpus training = open_corpus(options.train, options);
  check_learnable(training.survey);
  ocr::Model model = options.model;
  model.alphabet = training.survey.alphabet();
  model.framing.right_to_left = training.survey.right_to_left();

  std::optional<Corpus> validation;
  if (!options.valid.empty()) {
    validation = open_corpus(options.valid, options);
    warn_of_unseen(validation->survey.characters, model.alphabet, "the validation lines have");
  }

  const int threads = options.hardware.threads;
  const auto backend = options.hardware.open(model.architecture());
  make_writable(options.model_dir);
  print_note(fmt::format("Training {} x BiLSTM {} on {} with {}{} ({}).", model.layers,
                         model.hidden, counted(training.survey.lines, "line"),
                         counted(std::ssize(model.alphabet), "different character"),
                         model.framing.right_to_left ? ", right to left" : "",
                         backend->description()));

  ocr::Trainer trainer(*backend, model, training.lines, training.survey, options.recipe, threads);
  const ocr::TrainingProgress& progress = trainer.progress();
  Milestones milestones(options, model, *backend, training, validation);
  terminal::ProgressBar bar("lines");
  while (!trainer.finished()) {
    trainer.step();
    if (milestones.due(progress) || trainer.finished()) milestones.pass(progress);
    bar.update({progress.lines, progress.fraction, milestones.status(progress)});
  }
  bar.clear();
  warn_of_skips(progress);
  milestones.print_result(progress);
  return terminal::exit_done;
}

}  // namespace headrace::ocrtool

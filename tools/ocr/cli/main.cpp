#include <span>

#include "ocr/cli/commands.hpp"
#include "ocr/cli/job.hpp"
#include "terminal/command_line.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

using terminal::CommandLine;
using terminal::number_in;

constexpr const char* records_help = "files, globs, folders, name@N or URLs";

/// For `->check(...)`. Taken as a path, a URL would name a local folder such as "s3:".
std::string refuse_url(const std::string& path) {
  return is_url(path) ? "only records can be URLs, so give a local path" : "";
}

/// A flag whose value is one of a few words. The first is the default.
template <typename Choice>
void add_choice(CLI::App& flags, const std::string& name, Choice& chosen, const std::string& help,
                const Choices<Choice>& choices) {
  terminal::add_choice(flags, name, chosen,
                       fmt::format("{} (default: {})", help, choices.front().first), choices);
}

template <typename Number>
void add_number(CLI::App& flags, const std::string& name, Number& number, const std::string& help,
                std::type_identity_t<Number> lowest,
                std::type_identity_t<Number> highest = std::numeric_limits<Number>::max()) {
  flags.add_option(name, number, help)
      ->transform(number_in(lowest, highest))
      ->capture_default_str();
}

void add_hardware(CLI::App& flags, Hardware& hardware) {
  add_choice(
      flags, "--device", hardware.device, "What to compute on",
      {{"auto", ocr::Device::automatic}, {"cpu", ocr::Device::cpu}, {"cuda", ocr::Device::cuda}});
  add_choice(flags, "--precision", hardware.precision, "How a GPU multiplies; mixed is the fastest",
             {{"mixed", ocr::Precision::mixed},
              {"tf32", ocr::Precision::tf32},
              {"float32", ocr::Precision::float32}});
  add_number(flags, "--threads", hardware.threads, "CPU threads; 0 is one for each core", 0, 1024);
}

void add_keys(CLI::App& flags, ocr::RecordKeys& keys) {
  flags.add_option("--image-key", keys.image, "The feature that holds the PNG, JPEG or TIFF")
      ->capture_default_str();
  flags.add_option("--text-key", keys.text, "The feature that holds the transcription")
      ->capture_default_str();
  flags.parse_complete_callback([&keys] {
    if (keys.image != keys.text) return;
    throw CLI::ValidationError("--image-key and --text-key must name different features");
  });
}

void add_language_weight(CLI::App& flags, std::optional<float>& weight, std::string_view usual) {
  flags
      .add_option(
          "--language-weight", weight,
          fmt::format("How far the training text sways a beam; 0 is not at all. By default {}",
                      usual))
      ->transform(number_in(0.0F, ocr::Model::max_language_weight));
}

void add_model_choice(CLI::App& flags, ModelChoice& model) {
  flags.add_option("--model", model.path, "A model file, or a model directory for its best model")
      ->check(refuse_url)
      ->type_name("DIR_OR_FILE")
      ->required();
  flags
      .add_option("--beam-width", model.beam_width,
                  "Texts to keep while decoding; 1 is greedy. By default the model's own")
      ->transform(number_in(1, ocr::Model::max_beam_width));
  add_language_weight(flags, model.language_weight, "the model's own");
}

void define_synth(CommandLine& line) {
  auto [flags, options] = line.add("synth", "Render text lines, each beside its transcription.",
                                   "ocrtool synth -o lines --lines 2000", synth);
  flags.add_option("-o,--output", options.output, "A new or empty folder")
      ->check(refuse_url)
      ->type_name("DIR")
      ->required();
  flags.add_option("--lines", options.lines, "How many; by default 1000, or all of --text once")
      ->transform(number_in<std::int64_t>(1, 99'999'999));
  flags.add_option("--text", options.text, "UTF-8 text to render, in place of made-up English")
      ->type_name("FILE");
  flags.add_option("--font", options.fonts, "Fonts to use, in place of the system's")
      ->type_name("FILE");
  add_number(flags, "--seed", options.seed, "Decides the text and its looks", 0);
}

void add_limits(CLI::App& flags, ocr::Limits& limits) {
  flags.add_option("--max-steps", limits.steps, "Stop after this many batches")
      ->transform(number_in<std::int64_t>(1));
  flags.add_option("--max-seconds", limits.seconds, "Stop after training for this long")
      ->transform(number_in(0.001));
  flags
      .add_option("--epochs", limits.epochs, "Stop after this many passes; with no limit, about 40")
      ->transform(number_in<std::int64_t>(1));
}

void add_recipe(CLI::App& flags, ocr::Recipe& recipe) {
  add_number(flags, "--seed", recipe.seed, "Decides the weights, order and augmentation", 0);
  add_number(flags, "--batch-size", recipe.batch_size, "Lines in a step, over all ranks", 1, 4096);
  add_choice(flags, "--optimizer", recipe.optimizer, "AdamW, or SGD with momentum 0.5",
             optimizer_choices);
  add_number(flags, "--learning-rate", recipe.learning_rate, "The schedule's peak", 1e-9F, 10);
  add_choice(flags, "--schedule", recipe.rate_shape, "A trapezoid falls to zero at the limit",
             schedule_choices);
  add_number(flags, "--weight-decay", recipe.weight_decay, "Decoupled, as in AdamW", 0, 1);
  add_number(flags, "--clip-norm", recipe.clip_norm, "The longest gradient; 0 is no limit", 0);
  add_number(flags, "--dropout", recipe.dropout, "The share of each layer's outputs", 0, 0.9F);
  flags.add_flag("--augment,!--no-augment", recipe.augment,
                 "Distort the training lines, as by default, or do not");
}

void add_model_shape(CLI::App& flags, TrainOptions& options) {
  using ocr::Model;
  Model& model = options.model;
  const std::size_t earlier_flags = flags.get_options().size();
  add_choice(flags, "--cell", model.cell, "What each layer computes",
             {{"lstm", ocr::Cell::lstm}, {"grid2lstm", ocr::Cell::grid2lstm}});
  add_number(flags, "--layers", model.layers, "Bidirectional layers", 1, Model::max_layers);
  add_number(flags, "--hidden", model.hidden, "Units in each direction", 1, Model::max_hidden);
  add_number(flags, "--height", model.framing.height, "Pixels that the text is scaled to",
             Model::min_height, Model::max_height);
  add_number(flags, "--width", model.framing.width,
             "Stretch whole images to this; 0 keeps proportions", 0, Model::max_width);
  add_number(flags, "--frame-columns", model.framing.columns, "Pixel columns in a frame", 1,
             Model::max_columns);
  const std::vector<CLI::Option*> all = flags.get_options();
  for (CLI::Option* flag : std::span(all).subspan(earlier_flags)) {
    flag->each([&options, flag](const std::string&) { options.given.insert(flag->get_name()); });
  }
}

void add_validation(CLI::App& flags, TrainOptions& options) {
  flags
      .add_option("--valid-steps", options.valid_steps,
                  "Validate this often; by default, about each epoch")
      ->transform(number_in<std::int64_t>(1));
  add_number(flags, "--patience", options.patience,
             "Stop after this many validations without improvement; 0 is never", 0);
  flags.get_option("--patience")->needs("--valid");
  add_choice(flags, "--metric", options.metric, "What the best model has least of", metric_choices);
  flags
      .add_option("--beam-width", options.beam_width,
                  "How the model reads; by default 8, and 1 is greedy")
      ->transform(number_in(1, ocr::Model::max_beam_width));
  add_language_weight(flags, options.language_weight, "0.3");
}

void add_checkpoints(CLI::App& flags, ocr::CheckpointPlan& plan) {
  flags
      .add_option("--checkpoint-steps", plan.every_steps, "Also save at each multiple of this step")
      ->transform(number_in<std::int64_t>(1));
  add_number(flags, "--checkpoint-seconds", plan.every_seconds, "Save at least this often", 0.001);
  add_number(flags, "--keep-checkpoints", plan.keep, "How many of the newest to keep", 1);
}

void define_train(CommandLine& line) {
  const auto command = line.add(
      "train", "Train a recogniser on line images and their transcriptions, or continue to.",
      "ocrtool train --train data/train --valid data/valid --model-dir model --max-seconds 600",
      train);
  CLI::App& flags = command.first;
  TrainOptions& options = command.second;
  flags.add_option("--train", options.train, fmt::format("Lines to learn: {}", records_help))
      ->type_name("RECORDS")
      ->required();
  flags.add_option("--valid", options.valid, "Other lines, which pick the best model")
      ->type_name("RECORDS");
  flags
      .add_option("--model-dir", options.model_dir,
                  "Where the run is kept; one that is there continues")
      ->check(refuse_url)
      ->type_name("DIR")
      ->required();
  flags.add_option("--init-from", options.init_from, "A model to fine-tune; its alphabet grows")
      ->check(refuse_url)
      ->type_name("DIR_OR_FILE");
  // Flags take effect in the order of their definition, so those below override the preset.
  flags
      .add_option_function<std::string>(
          "--preset", [&options](const std::string&) { options.use_classic_preset(); },
          "The Grid2LSTM recipe from TensorFlow 1; other flags override it")
      ->check(CLI::IsMember({"classic"}));
  add_limits(flags, options.recipe.limits);
  add_validation(flags, options);
  add_checkpoints(flags, options.checkpoints);
  add_hardware(flags, options.hardware);
  add_recipe(flags, options.recipe);
  add_model_shape(flags, options);
  add_choice(flags, "--direction", options.direction,
             "Where lines start; auto goes by --init-from, or else by most letters",
             direction_choices);
  add_keys(flags, options.keys);
  flags.add_flag("--json", options.json, "Print the result as JSON");
}

void define_eval(CommandLine& line) {
  auto [flags, options] = line.add("eval", "Measure a model's character and word error rates.",
                                   "ocrtool eval --model model data/valid --show 3", eval);
  add_model_choice(flags, options.model);
  flags.add_option("RECORDS", options.records, fmt::format("Lines to read: {}", records_help))
      ->required();
  add_number(flags, "--show", options.show, "Print this many readings beside their truth", 0);
  add_number(flags, "--confusions", options.confusions, "List this many of the commonest", 0);
  add_number(flags, "--worst", options.worst, "List this many lines with the most errors", 0);
  add_hardware(flags, options.hardware);
  add_keys(flags, options.keys);
  flags.add_flag("--json", options.json, "Print the result as JSON, with rates as fractions")
      ->excludes("--show");
}

void define_predict(CommandLine& line) {
  auto [flags, options] = line.add("predict", "Read line images, and print each path and its text.",
                                   "ocrtool predict --model model page/*.png", predict);
  add_model_choice(flags, options.model);
  flags
      .add_option("IMAGE", options.inputs,
                  "Images of one line each, PAGE or ALTO files, records, or folders of these")
      ->required();
  CLI::Option* output = flags
                            .add_option("-o,--output", options.output,
                                        "Write PAGE and ALTO files here, with the new text")
                            ->check(refuse_url)
                            ->type_name("DIR");
  flags.add_flag("--force", options.force, "Replace files there, even those that were read")
      ->needs(output);
  flags
      .add_option("--image-key", options.image_key, "In records, the feature that holds the image")
      ->capture_default_str();
  add_hardware(flags, options.hardware);
  flags.add_flag("--json", options.json,
                 "Print JSON for each image, with confidences and positions");
}

void define_commands(CommandLine& line) {
  define_synth(line);
  define_train(line);
  define_eval(line);
  define_predict(line);
}

int run(int argc, char** argv) {
  // The ranks join before they read their flags, so that a bad one is reported once.
  const bool trains = argc > 1 && std::string_view(argv[1]) == "train";
  return (trains ? run_job : terminal::run_tool)("ocrtool", [&] {
    return CommandLine::run_or_throw("ocrtool", "Trains and runs a text-line recogniser.", argc,
                                     argv, define_commands);
  });
}

}  // namespace
}  // namespace headrace::ocrtool

// NOLINTNEXTLINE(bugprone-exception-escape): run_job and run_tool catch what the lambda throws.
int main(int argc, char** argv) { return headrace::ocrtool::run(argc, argv); }

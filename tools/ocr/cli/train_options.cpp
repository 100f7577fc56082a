#include "ocr/cli/train_options.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace headrace::ocrtool {
namespace {

template <typename Choice>
std::string word_for(Choice choice, const Choices<Choice>& words) {
  return std::ranges::find(words, choice, &Choices<Choice>::value_type::second)->first;
}

template <typename Number>
std::string number_or_unset(const std::optional<Number>& number) {
  return number ? fmt::to_string(*number) : "unset";
}

ocr::Settings shape_of(const ocr::Model& model) {
  return {{"--cell", ocr::name_of(model.cell)},
          {"--layers", fmt::to_string(model.layers)},
          {"--hidden", fmt::to_string(model.hidden)},
          {"--height", fmt::to_string(model.framing.height)},
          {"--width", fmt::to_string(model.framing.width)},
          {"--frame-columns", fmt::to_string(model.framing.columns)}};
}

std::string describe_change(const std::string& name, const std::string& now,
                            const std::string& then) {
  return fmt::format("{} was {}, and is now {}", name, then, now);
}

}  // namespace

void TrainOptions::use_classic_preset() {
  model.cell = ocr::Cell::grid2lstm;
  model.layers = 1;
  model.hidden = 128;
  model.framing = {.height = 48, .columns = 1, .width = 1596};
  for (const auto& [flag, value] : shape_of(model)) given.insert(flag);
  recipe.optimizer = ocr::Optimizer::momentum;
  recipe.learning_rate = 0.001F;
  recipe.rate_shape = ocr::RateShape::constant;
  recipe.weight_decay = 0;
  recipe.clip_norm = 0;
  recipe.dropout = 0;
  recipe.augment = false;
  patience = 0;
  metric = ocr::Metric::label_error_rate;
  beam_width = 100;
  language_weight = 0;
}

ocr::Settings settings_of(const TrainOptions& options) {
  const ocr::Recipe& recipe = options.recipe;
  return {{"--seed", fmt::to_string(recipe.seed)},
          {"--batch-size", fmt::to_string(recipe.batch_size)},
          {"--optimizer", word_for(recipe.optimizer, optimizer_choices)},
          {"--learning-rate", fmt::to_string(recipe.learning_rate)},
          {"--schedule", word_for(recipe.rate_shape, schedule_choices)},
          {"--weight-decay", fmt::to_string(recipe.weight_decay)},
          {"--clip-norm", fmt::to_string(recipe.clip_norm)},
          {"--dropout", fmt::to_string(recipe.dropout)},
          {"--augment", recipe.augment ? "on" : "off"},
          {"--max-steps", number_or_unset(recipe.limits.steps)},
          {"--epochs", number_or_unset(recipe.limits.epochs)},
          {"--max-seconds", number_or_unset(recipe.limits.seconds)},
          {"--valid-steps", number_or_unset(options.valid_steps)},
          {"--patience", fmt::to_string(options.patience)},
          {"--metric", word_for(options.metric, metric_choices)}};
}

ocr::Settings shared_flags(const TrainOptions& options) {
  ocr::Settings flags = settings_of(options);
  flags.merge(shape_of(options.model));
  flags["--beam-width"] = number_or_unset(options.beam_width);
  flags["--language-weight"] = number_or_unset(options.language_weight);
  flags["--direction"] = word_for(options.direction, direction_choices);
  flags["--init-from"] = options.init_from ? "given" : "unset";
  return flags;
}

std::vector<std::string> shape_changes(const TrainOptions& options, const ocr::Model& model) {
  std::vector<std::string> changes;
  const ocr::Settings then = shape_of(model);
  for (const auto& [flag, now] : shape_of(options.model)) {
    if (options.init_from && !options.given.contains(flag)) continue;
    if (now != then.at(flag)) changes.push_back(describe_change(flag, now, then.at(flag)));
  }
  return changes;
}

std::optional<std::string> direction_change(const TrainOptions& options, const ocr::Model& model) {
  const std::optional<Direction> then =
      model.framing.right_to_left ? Direction::right_to_left : Direction::left_to_right;
  if (!options.direction || options.direction == then) return {};
  return describe_change("--direction", word_for(options.direction, direction_choices),
                         word_for(then, direction_choices));
}

SettingChanges setting_changes(const ocr::Settings& now, const ocr::Settings& then) {
  // The pipeline's position depends on the first two, and the moments on the third.
  const std::set<std::string> fixed{"--seed", "--batch-size", "--optimizer"};
  SettingChanges changes;
  for (const auto& [name, value] : now) {
    const auto old = then.find(name);
    if (old == then.end() || old->second == value) continue;
    std::vector<std::string>& kind = fixed.contains(name) ? changes.refused : changes.allowed;
    kind.push_back(describe_change(name, value, old->second));
  }
  return changes;
}

}  // namespace headrace::ocrtool

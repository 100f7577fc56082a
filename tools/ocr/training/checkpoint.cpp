#include "ocr/training/checkpoint.hpp"

#include <fmt/format.h>

#include <charconv>
#include <headrace/record.hpp>

#include "ocr/model/model_file.hpp"
#include "ocr/model/safetensors.hpp"
#include "terminal/text.hpp"

namespace headrace::ocr {
namespace {

constexpr const char* checkpoint_format = "headrace-ocr-checkpoint";
constexpr const char* checkpoint_version = "1";
constexpr std::string_view setting_prefix = "setting.";

/// Far past any run, and low enough that a count of steps times a batch size cannot overflow.
constexpr double largest_number = 1e14;

using Metadata = std::map<std::string, std::string>;

/// Calls visit(key, number) for each number, so that writing and reading share one list.
void for_each_number(auto& checkpoint, const auto& visit) {
  const auto visit_score = [&](const std::string& name, auto& score) {
    if (!score) return;
    visit(name + ".step", score->step);
    visit(name + ".cer", score->cer);
    visit(name + ".label_error_rate", score->label_error_rate);
  };
  const auto visit_digest = [&](const std::string& name, auto& digest) {
    visit(name + ".lines", digest.lines);
    visit(name + ".text_checksum", digest.text_checksum);
    visit(name + ".image_checksum", digest.image_checksum);
  };
  visit("updates", checkpoint.updates);
  visit("steps", checkpoint.progress.steps);
  visit("seconds", checkpoint.progress.seconds);
  visit("input_seconds", checkpoint.progress.input_seconds);
  visit("skipped_lines", checkpoint.progress.skipped_lines);
  visit("skipped_updates", checkpoint.progress.skipped_updates);
  visit("cooling_from", checkpoint.progress.cooling_from);
  visit("stale", checkpoint.standing.stale);
  visit_score("latest", checkpoint.standing.latest);
  visit_score("best", checkpoint.standing.best);
  visit_digest("training", checkpoint.training_lines);
  visit_digest("validation", checkpoint.validation_lines);
}

Safetensors state_of(const Checkpoint& checkpoint) {
  Safetensors state{.metadata = {{"format", checkpoint_format}, {"version", checkpoint_version}}};
  for_each_number(checkpoint, [&](const std::string& key, auto number) {
    state.metadata[key] = fmt::to_string(number);  // The shortest digits that read back the same.
  });
  for (const auto& [flag, value] : checkpoint.settings) {
    state.metadata[std::string(setting_prefix) + flag] = value;
  }
  state.tensors["first_moment"] = {{checkpoint.first_moment.size()}, checkpoint.first_moment};
  state.tensors["second_moment"] = {{checkpoint.second_moment.size()}, checkpoint.second_moment};
  return state;
}

std::string_view next_part(std::string_view& bytes) {
  if (const std::optional<std::string_view> part = take_record(bytes)) return *part;
  throw DamagedCheckpoint("it is cut short, or fails a checksum.");
}

std::string entry_of(const Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found != metadata.end()) return found->second;
  throw std::runtime_error(fmt::format("it lacks \"{}\".", key));
}

void check_format(const Metadata& metadata) {
  if (entry_of(metadata, "format") != checkpoint_format) {
    throw std::runtime_error("it is not a checkpoint from `ocrtool train`.");
  }
  const std::string version = entry_of(metadata, "version");
  if (version == checkpoint_version) return;
  throw std::runtime_error(
      fmt::format("it has format version {}, which needs a newer Headrace.", in_quotes(version)));
}

void read_metadata(const Metadata& metadata, Checkpoint& checkpoint) {
  for_each_number(checkpoint, [&](const std::string& key, auto& number) {
    const std::string digits = entry_of(metadata, key);
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, number);
    const auto size = static_cast<double>(number);
    if (error == std::errc() && stop == end && size >= 0 && size <= largest_number) return;
    throw std::runtime_error(fmt::format("its \"{}\" cannot be {}.", key, in_quotes(digits)));
  });
  for (const auto& [key, value] : metadata) {
    if (key.starts_with(setting_prefix))
      checkpoint.settings[key.substr(setting_prefix.size())] = value;
  }
}

std::vector<float> take_moment(Safetensors& state, const char* name, const Model& model) {
  std::vector<float>& values = state.tensors[name].values;
  if (values.empty() || values.size() == model.weights.size()) return std::move(values);
  throw std::runtime_error(fmt::format("its \"{}\" does not fit its model.", name));
}

}  // namespace

Model Checkpoint::best_model() const {
  Model best = model;
  best.weights = standing.best_weights;
  return best;
}

std::string serialize_checkpoint(const Checkpoint& checkpoint) {
  std::string bytes;
  append_record(bytes, state_of(checkpoint).serialize());
  append_record(bytes, checkpoint.position);
  append_record(bytes, serialize_model(checkpoint.model));
  append_record(bytes, checkpoint.standing.best ? serialize_model(checkpoint.best_model()) : "");
  return bytes;
}

Checkpoint parse_checkpoint(std::string_view bytes) {
  // The version comes first, since a later one may have other parts.
  Safetensors state = Safetensors::parse(next_part(bytes));
  check_format(state.metadata);

  Checkpoint checkpoint;
  checkpoint.position = next_part(bytes);
  checkpoint.model = parse_model(next_part(bytes));
  const std::string_view best_bytes = next_part(bytes);
  if (!bytes.empty()) throw DamagedCheckpoint("it goes on after its end.");

  if (state.metadata.contains("latest.step")) checkpoint.standing.latest.emplace();
  if (!best_bytes.empty()) {
    const Model best = parse_model(best_bytes);
    checkpoint.standing.best.emplace();
    checkpoint.standing.best_weights = best.weights;
    if (checkpoint.best_model() != best)
      throw std::runtime_error("its two models differ in shape.");
  }
  read_metadata(state.metadata, checkpoint);
  checkpoint.first_moment = take_moment(state, "first_moment", checkpoint.model);
  checkpoint.second_moment = take_moment(state, "second_moment", checkpoint.model);
  return checkpoint;
}

}  // namespace headrace::ocr

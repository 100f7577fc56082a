// Model files and checkpoints. Most inputs hold their parts between marks, and get the lengths and
// checksums that would otherwise stop nearly every mutation.

#include <algorithm>
#include <cmath>
#include <headrace/record.hpp>
#include <stdexcept>

#include "ocr/model/model_file.hpp"
#include "ocr/training/checkpoint.hpp"
#include "record/framing/frame.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"

namespace headrace::fuzz {
namespace {

using ocr::Checkpoint;
using ocr::Model;

enum ModelInput : std::uint8_t { whole_file, model_parts, checkpoint_parts, model_inputs };

constexpr std::string_view part_mark = "@@@";
constexpr std::size_t length_size = sizeof(std::uint64_t);

std::string_view take_part(std::string_view& parts) {
  const std::string_view part = parts.substr(0, parts.find(part_mark));
  parts.remove_prefix(std::min(part.size() + part_mark.size(), parts.size()));
  return part;
}

/// A safetensors file from its header and its values.
std::string take_safetensors(std::string_view& parts) {
  const std::string_view header = take_part(parts);
  const std::string_view values = take_part(parts);
  if (header.empty()) return "";
  return header_for(header.size()).substr(0, length_size).append(header).append(values);
}

std::string checkpoint_from(std::string_view parts) {
  std::string bytes = frame_of(take_safetensors(parts));
  bytes += frame_of(take_part(parts));
  bytes += frame_of(take_safetensors(parts));
  return bytes + frame_of(take_safetensors(parts));
}

template <class Parsed>
std::optional<Parsed> unless_refused(Parsed (*parse)(std::string_view), std::string_view bytes) {
  try {
    return parse(bytes);
  } catch (const std::runtime_error&) {
    return {};
  }
}

void check_is_usable(const Model& model) {
  require(model.weights.size() == ocr::Layout(model.architecture()).size,
          "a model has as many weights as its network");
  require(std::ranges::all_of(model.weights, [](float weight) { return std::isfinite(weight); }),
          "a model's weights are finite");
  require(ocr::parse_model(ocr::serialize_model(model)) == model, "a model is saved as it is");
}

void check_model_file(std::string_view bytes) {
  const std::optional<Model> model = unless_refused(ocr::parse_model, bytes);
  if (!model) return;
  check_is_usable(*model);
  require(model->weights.size() * sizeof(float) < bytes.size(), "the weights are in the file");
  require(!unless_refused(ocr::parse_model, bytes.substr(0, bytes.size() - 1)),
          "a model that is cut short is refused");
}

void check_checkpoint(std::string_view bytes) {
  const std::optional<Checkpoint> checkpoint = unless_refused(ocr::parse_checkpoint, bytes);
  if (!checkpoint) return;
  check_is_usable(checkpoint->model);
  if (checkpoint->standing.best) check_is_usable(checkpoint->best_model());
  for (const std::vector<float>& moment : {checkpoint->first_moment, checkpoint->second_moment}) {
    require(moment.empty() || moment.size() == checkpoint->model.weights.size(),
            "the optimiser's state fits the weights");
  }
  // As bytes, since a moment that is not a number does not equal itself.
  const std::string saved = ocr::serialize_checkpoint(*checkpoint);
  require(ocr::serialize_checkpoint(ocr::parse_checkpoint(saved)) == saved,
          "a checkpoint is saved as it is");
}

void check_model(Choices input) {
  const std::size_t form = input.below(model_inputs);
  std::string_view bytes = input.take();
  if (form == model_parts) {
    check_model_file(take_safetensors(bytes));
  } else if (form == checkpoint_parts) {
    check_checkpoint(checkpoint_from(bytes));
  } else {
    check_model_file(bytes);
    check_checkpoint(bytes);
  }
}

std::string marked(std::string_view part) { return std::string(part).append(part_mark); }

std::string parts_of_safetensors(std::string_view file) {
  if (file.empty()) return marked("") + marked("");
  const auto header_length = load<std::uint64_t>(file.data());
  return marked(file.substr(length_size, header_length)) +
         marked(file.substr(length_size + header_length));
}

std::string parts_of_checkpoint(std::string_view file) {
  std::string parts = parts_of_safetensors(take_record(file).value());
  parts += marked(take_record(file).value());
  parts += parts_of_safetensors(take_record(file).value());
  return parts + parts_of_safetensors(take_record(file).value());
}

Model smallest_model(ocr::Cell cell, int width) {
  Model model{.framing = {.height = Model::min_height, .columns = 1, .width = width},
              .cell = cell,
              .hidden = 1,
              .layers = 1,
              .beam_width = 1 + width,
              .alphabet = U"aé"};
  model.weights.assign(ocr::Layout(model.architecture()).size, 0.5F);
  return model;
}

Seeds make_model_seeds() {
  const Model lstm = smallest_model(ocr::Cell::lstm, 0);
  Seeds seeds;
  for (const Model& model : {lstm, smallest_model(ocr::Cell::grid2lstm, 20)}) {
    const std::string file = ocr::serialize_model(model);
    seeds.push_back(choice(whole_file) + file);
    seeds.push_back(choice(model_parts) + parts_of_safetensors(file));
  }
  const ocr::Score score{.step = 2, .cer = 0.25};
  const Checkpoint later{.model = lstm,
                         .first_moment = lstm.weights,
                         .second_moment = lstm.weights,
                         .position = "a position",
                         .standing = {.latest = score, .best = score, .best_weights = lstm.weights},
                         .settings = {{"seed", "1"}}};
  for (const Checkpoint& checkpoint : {Checkpoint{.model = lstm}, later}) {
    const std::string file = ocr::serialize_checkpoint(checkpoint);
    require(checkpoint_from(parts_of_checkpoint(file)) == file, "a seed leads back to its file");
    seeds.push_back(choice(whole_file) + file);
    seeds.push_back(choice(checkpoint_parts) + parts_of_checkpoint(file));
  }
  return seeds;
}

}  // namespace

Target model_target() { return {make_model_seeds, check_model}; }

}  // namespace headrace::fuzz

#include "ocr/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <stdexcept>

#include "ocr/safetensors.hpp"
#include "ocr/unicode.hpp"
#include "ocr/whole_file.hpp"

namespace headrace::ocr {
namespace {

constexpr const char* format_name = "headrace-ocr";
constexpr int format_version = 1;
constexpr std::uintmax_t max_model_bytes = std::uintmax_t{2} << 30U;

// What this release's network and InkLine do. A later one may add other values.
constexpr const char* cell_name = "lstm";
constexpr const char* band_normalisation = "ink-band";
constexpr const char* fixed_normalisation = "fixed-size";

struct NamedBlock {
  std::string name;
  Block block;

  std::vector<std::uint64_t> shape() const {
    const auto columns = static_cast<std::uint64_t>(block.columns);
    if (name.ends_with("bias")) return {columns};
    return {static_cast<std::uint64_t>(block.rows), columns};
  }
};

/// In the Layout's order.
std::vector<NamedBlock> named_blocks(const Architecture& architecture) {
  const Layout layout(architecture);
  std::vector<NamedBlock> blocks;
  const auto add_cell = [&](const std::string& prefix, const CellBlocks& cell) {
    blocks.push_back({prefix + ".input", cell.input});
    blocks.push_back({prefix + ".recurrent", cell.recurrent});
    blocks.push_back({prefix + ".bias", cell.bias});
  };
  for (std::size_t layer = 0; layer < layout.layers.size(); ++layer) {
    add_cell(fmt::format("layers.{}.forward", layer), layout.layers[layer].forward);
    add_cell(fmt::format("layers.{}.backward", layer), layout.layers[layer].backward);
  }
  blocks.push_back({"output.weights", layout.output});
  blocks.push_back({"output.bias", layout.output_bias});
  return blocks;
}

bool all_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// Reads a model's description, and throws for what is missing or out of range.
class Description {
 public:
  explicit Description(const std::map<std::string, std::string>& metadata) : metadata_(metadata) {}

  const std::string& text(const std::string& key) const {
    const auto found = metadata_.find(key);
    if (found != metadata_.end()) return found->second;
    throw std::runtime_error(fmt::format("its metadata lacks \"{}\".", key));
  }

  int number(const std::string& key, int lowest, int highest) const {
    const std::string& digits = text(key);
    const char* end = digits.data() + digits.size();
    int value = 0;
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (error == std::errc() && stop == end && value >= lowest && value <= highest) return value;
    throw std::runtime_error(fmt::format(R"(its "{}" is "{}", not a number from {} to {}.)", key,
                                         digits, lowest, highest));
  }

  const std::string& one_of(const std::string& key, const std::set<std::string>& known) const {
    const std::string& value = text(key);
    if (known.contains(value)) return value;
    throw std::runtime_error(fmt::format(
        R"(its "{}" is "{}", which this release does not know. A newer Headrace may read it.)", key,
        value));
  }

  std::u32string alphabet() const {
    const std::optional<std::u32string> characters = from_utf8(text("alphabet"));
    if (!characters || characters->empty() ||
        std::set(characters->begin(), characters->end()).size() != characters->size()) {
      throw std::runtime_error("its alphabet is empty or holds a character twice.");
    }
    return *characters;
  }

 private:
  const std::map<std::string, std::string>& metadata_;
};

Model model_from(const Safetensors& file) {
  if (!file.metadata.contains("format") || file.metadata.at("format") != format_name) {
    throw std::runtime_error("it is a safetensors file, but not a model from `ocrtool train`.");
  }
  const Description description(file.metadata);
  description.one_of("version", {std::to_string(format_version)});
  description.one_of("cell", {cell_name});
  const bool fixed_size =
      description.one_of("normalisation", {band_normalisation, fixed_normalisation}) ==
      fixed_normalisation;
  Model model{
      .framing = {.height = description.number("height", Model::min_height, Model::max_height),
                  .columns = description.number("frame_columns", 1, Model::max_columns),
                  .right_to_left = description.one_of("direction", {"ltr", "rtl"}) == "rtl",
                  .width = fixed_size ? description.number("width", 1, Model::max_width) : 0},
      .hidden = description.number("hidden", 1, Model::max_hidden),
      .layers = description.number("layers", 1, Model::max_layers),
      .alphabet = description.alphabet()};

  const std::vector<NamedBlock> blocks = named_blocks(model.architecture());
  for (const NamedBlock& named : blocks) {
    const auto found = file.tensors.find(named.name);
    if (found == file.tensors.end() || found->second.shape != named.shape()) {
      throw std::runtime_error(fmt::format("it lacks a tensor \"{}\" of shape [{}].", named.name,
                                           fmt::join(named.shape(), ", ")));
    }
    const std::vector<float>& values = found->second.values;
    if (!all_finite(values)) {
      throw std::runtime_error(fmt::format("\"{}\" holds values that are not finite.", named.name));
    }
    model.weights.insert(model.weights.end(), values.begin(), values.end());
  }
  if (file.tensors.size() != blocks.size()) {
    throw std::runtime_error("it holds more tensors than its metadata describes.");
  }
  return model;
}

std::filesystem::path model_in(const std::filesystem::path& directory) {
  for (const char* name : {best_model_name, last_model_name}) {
    if (std::filesystem::exists(directory / name)) return directory / name;
  }
  throw std::runtime_error(
      fmt::format("{} holds neither {} nor {}. Give the --model-dir of `ocrtool train`.",
                  directory.string(), best_model_name, last_model_name));
}

}  // namespace

std::string serialize_model(const Model& model) {
  if (!all_finite(model.weights)) {
    throw std::runtime_error(
        "The model was not saved: the weights are not finite. Lower the learning rate.");
  }
  Safetensors file{.metadata = {{"format", format_name},
                                {"version", std::to_string(format_version)},
                                {"cell", cell_name},
                                {"hidden", std::to_string(model.hidden)},
                                {"layers", std::to_string(model.layers)},
                                {"alphabet", to_utf8(model.alphabet)},
                                {"normalisation", band_normalisation},
                                {"height", std::to_string(model.framing.height)},
                                {"frame_columns", std::to_string(model.framing.columns)},
                                {"direction", model.framing.right_to_left ? "rtl" : "ltr"}}};
  if (model.framing.width > 0) {
    file.metadata["normalisation"] = fixed_normalisation;
    file.metadata["width"] = std::to_string(model.framing.width);
  }
  for (const NamedBlock& named : named_blocks(model.architecture())) {
    const auto values = std::span(model.weights).subspan(named.block.offset, named.block.size());
    file.tensors[named.name] = {named.shape(), {values.begin(), values.end()}};
  }
  return file.serialize();
}

Model parse_model(std::string_view bytes) { return model_from(Safetensors::parse(bytes)); }

void save_model(const Model& model, const std::filesystem::path& path) {
  replace_file(path, serialize_model(model));
}

Model load_model(const std::filesystem::path& path) {
  const std::filesystem::path file = std::filesystem::is_directory(path) ? model_in(path) : path;
  const std::string bytes = read_whole_file(file, max_model_bytes);
  try {
    return parse_model(bytes);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", file.string(), error.what()));
  }
}

}  // namespace headrace::ocr

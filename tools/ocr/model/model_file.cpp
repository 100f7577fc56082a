#include "ocr/model/model_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <headrace/replace_file.hpp>
#include <set>
#include <stdexcept>

#include "ocr/model/read_file.hpp"
#include "ocr/model/safetensors.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

constexpr const char* format_name = "headrace-ocr";
constexpr const char* ngrams_name = "language.ngrams";
constexpr const char* counts_name = "language.counts";
constexpr std::uintmax_t max_model_bytes = std::uintmax_t{2} << 30U;

// What this release's InkLine does. A later one may add other values.
constexpr const char* band_normalisation = "ink-band";
constexpr const char* fixed_normalisation = "fixed-size";

std::vector<std::uint64_t> shape_of(const NamedBlock& named) {
  const auto columns = static_cast<std::uint64_t>(named.block.columns);
  if (named.name.ends_with("bias")) return {columns};
  return {static_cast<std::uint64_t>(named.block.rows), columns};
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

  template <typename Number>
  Number number(const std::string& key, Number lowest, Number highest) const {
    const std::string& digits = text(key);
    const char* end = digits.data() + digits.size();
    Number value = 0;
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

  Cell cell() const {
    const std::string& name = one_of("cell", {name_of(Cell::lstm), name_of(Cell::grid2lstm)});
    return name == name_of(Cell::lstm) ? Cell::lstm : Cell::grid2lstm;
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

/// Code points and counts are small enough to be exact in float32.
void store_language(const LanguageModel& language, Safetensors& file) {
  StoredTensor ngrams{.shape = {language.counts().size(), LanguageModel::order}};
  StoredTensor counts{.shape = {language.counts().size()}};
  for (const auto& [ngram, count] : language.counts()) {
    ngrams.values.insert(ngrams.values.end(), ngram.begin(), ngram.end());
    counts.values.push_back(static_cast<float>(count));
  }
  file.tensors[ngrams_name] = std::move(ngrams);
  file.tensors[counts_name] = std::move(counts);
}

/// Takes its tensors out of the file.
LanguageModel take_language(Safetensors& file) {
  const StoredTensor ngrams = std::move(file.tensors[ngrams_name]);
  const StoredTensor counts = std::move(file.tensors[counts_name]);
  file.tensors.erase(ngrams_name);
  file.tensors.erase(counts_name);
  const auto all_within = [](const StoredTensor& tensor, float lowest, float highest) {
    return std::ranges::all_of(tensor.values, [=](float x) { return x >= lowest && x <= highest; });
  };
  if (ngrams.shape != std::vector<std::uint64_t>{counts.values.size(), LanguageModel::order} ||
      !all_within(ngrams, 0, 0x10ffff) || !all_within(counts, 1, LanguageModel::max_count)) {
    throw std::runtime_error(
        fmt::format(R"(its "{}" and "{}" are missing or damaged.)", ngrams_name, counts_name));
  }
  LanguageModel::Counts found;
  for (std::size_t row = 0; row < counts.values.size(); ++row) {
    LanguageModel::Ngram ngram;
    std::copy_n(&ngrams.values[row * ngram.size()], ngram.size(), ngram.begin());
    found.emplace_hint(found.end(), ngram, static_cast<std::int32_t>(counts.values[row]));
  }
  return LanguageModel(std::move(found));
}

Model model_from(Safetensors file) {
  if (!file.metadata.contains("format") || file.metadata.at("format") != format_name) {
    throw std::runtime_error("it is a safetensors file, but not a model from `ocrtool train`.");
  }
  const Description description(file.metadata);
  const std::string& version = description.one_of("version", {"1", "2"});
  const bool fixed_size =
      description.one_of("normalisation", {band_normalisation, fixed_normalisation}) ==
      fixed_normalisation;
  Model model{
      .framing = {.height = description.number("height", Model::min_height, Model::max_height),
                  .columns = description.number("frame_columns", 1, Model::max_columns),
                  .right_to_left = description.one_of("direction", {"ltr", "rtl"}) == "rtl",
                  .width = fixed_size ? description.number("width", 1, Model::max_width) : 0},
      .cell = description.cell(),
      .hidden = description.number("hidden", 1, Model::max_hidden),
      .layers = description.number("layers", 1, Model::max_layers),
      .alphabet = description.alphabet()};
  if (file.metadata.contains("beam_width")) {
    model.beam_width = description.number("beam_width", 1, Model::max_beam_width);
  }
  if (version == "2") {
    model.bidirectional = description.one_of("order", {"frames", "reading"}) == "frames";
    model.language_weight = description.number("language_weight", 0.0F, Model::max_language_weight);
    model.language = take_language(file);
  }

  const std::vector<NamedBlock> blocks = Layout(model.architecture()).blocks;
  for (const NamedBlock& named : blocks) {
    const auto found = file.tensors.find(named.name);
    if (found == file.tensors.end() || found->second.shape != shape_of(named)) {
      throw std::runtime_error(fmt::format("it lacks a tensor \"{}\" of shape [{}].", named.name,
                                           fmt::join(shape_of(named), ", ")));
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
                                {"version", "1"},
                                {"cell", name_of(model.cell)},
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
  if (model.beam_width != 1) file.metadata["beam_width"] = std::to_string(model.beam_width);
  if (model.bidirectional || model.language_weight > 0 || !model.language.counts().empty()) {
    file.metadata["version"] = "2";
    file.metadata["order"] = model.bidirectional ? "frames" : "reading";
    file.metadata["language_weight"] = fmt::to_string(model.language_weight);
    store_language(model.language, file);
  }
  for (const NamedBlock& named : Layout(model.architecture()).blocks) {
    const auto values = std::span(model.weights).subspan(named.block.offset, named.block.size());
    file.tensors[named.name] = {shape_of(named), {values.begin(), values.end()}};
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

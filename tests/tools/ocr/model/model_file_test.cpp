#include "ocr/model/model_file.hpp"

#include <cmath>

#include "ocr/model/safetensors.hpp"
#include "tests/support/files.hpp"

namespace headrace::ocr {
namespace {

using testing::read_file;
using testing::ScratchFolder;
using testing::write_file;

/// What fixtures/model-v1.safetensors holds. That file never changes.
Model tiny_model() {
  Model model{.framing = {.height = 8, .columns = 1, .right_to_left = true},
              .hidden = 1,
              .layers = 2,
              .alphabet = U" \"a\u017f\U0001d504"};
  model.weights.resize(Layout(model.architecture()).size);
  for (std::size_t i = 0; i < model.weights.size(); ++i) {
    model.weights[i] = static_cast<float>(i) / 64 - 1;
  }
  return model;
}

const char* const fixture_path = HEADRACE_FIXTURES "/model-v1.safetensors";

std::string why_not_loaded(std::string_view bytes) {
  const ScratchFolder folder;
  write_file(folder / "model", bytes);
  try {
    load_model(folder / "model");
  } catch (const std::runtime_error& error) {
    CHECK(std::string_view(error.what()).starts_with(folder / "model: "));
    return error.what();
  }
  return "it loaded";
}

TEST_CASE("A model of format version 1 still loads, and is saved as the same bytes") {
  CHECK(load_model(fixture_path) == tiny_model());
  const ScratchFolder folder;
  save_model(tiny_model(), folder / "model");
  CHECK(read_file(folder / "model") == read_file(fixture_path));
}

TEST_CASE("A model of format version 2 has an order and a language, which must be whole") {
  Model model = tiny_model();
  model.bidirectional = true;
  model.language = LanguageModel().with(std::vector<std::u32string>{U"a\u017f \U0001d504", U"a"});
  model.language_weight = 0.3F;
  const std::string bytes = read_file(HEADRACE_FIXTURES "/model-v2.safetensors");
  CHECK(parse_model(bytes) == model);
  CHECK(serialize_model(model) == bytes);

  for (const char* name : {"language.ngrams", "language.counts"}) {
    for (const float value : {-1.0F, 1e9F, NAN}) {
      Safetensors file = Safetensors::parse(bytes);
      file.tensors[name].values[0] = value;
      CHECK(why_not_loaded(file.serialize()).ends_with("missing or damaged."));
      file.tensors.erase(name);
      CHECK(why_not_loaded(file.serialize()).ends_with("missing or damaged."));
    }
  }
}

TEST_CASE("A Grid2LSTM model keeps its cell, its beam and the names of its tensors") {
  Model model = tiny_model();
  model.cell = Cell::grid2lstm;
  model.beam_width = 100;
  model.weights = initial_weights(model.architecture(), Random(1));
  const ScratchFolder folder;
  save_model(model, folder / "model");
  CHECK(load_model(folder / "model") == model);
  const Safetensors file = Safetensors::parse(read_file(folder / "model"));
  CHECK(file.metadata.at("cell") == "grid2lstm");
  for (const char* name : {"project_input", "project_cell", "time.input", "depth.recurrent"}) {
    CHECK(file.tensors.contains(std::string("layers.1.backward.") + name));
  }
}

TEST_CASE("A directory means its best model, or else its last") {
  const ScratchFolder folder;
  CHECK_THROWS_WITH(load_model(folder.path()), doctest::Contains("holds neither"));
  Model model = tiny_model();
  for (const char* name : {last_model_name, best_model_name}) {
    model.weights[0] += 1;
    save_model(model, folder / name);
    CHECK(load_model(folder.path()) == model);
  }
  CHECK_THROWS_WITH(load_model(folder / "other"), doctest::Contains("other: cannot read it"));
}

TEST_CASE("A failed save leaves the old model and nothing else") {
  const ScratchFolder folder;
  save_model(tiny_model(), folder / "model");
  Model broken = tiny_model();
  broken.weights[5] = std::nanf("");
  CHECK_THROWS_WITH(save_model(broken, folder / "model"), doctest::Contains("not finite"));
  CHECK(load_model(folder / "model") == tiny_model());

  write_file(folder / "taken/file", "");
  CHECK_THROWS_WITH(save_model(tiny_model(), folder / "taken"),
                    doctest::Contains("only a regular file"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("A model that is cut anywhere is refused as truncated") {
  const std::string bytes = read_file(fixture_path);
  for (std::size_t size = 9; size < bytes.size(); size += 37) {
    CHECK(why_not_loaded(bytes.substr(0, size)).c_str() == doctest::Contains("truncated"));
  }
}

TEST_CASE("Files that are not our models are refused with the reason") {
  const auto check = [](std::string_view bytes, const char* reason) {
    CHECK(why_not_loaded(bytes).c_str() == doctest::Contains(reason));
  };
  const std::string bytes = read_file(fixture_path);
  const auto edited = [&](std::string_view from, std::string_view to) {
    return std::string(bytes).replace(bytes.find(from), from.size(), to);
  };
  check("", "not a safetensors file");
  check("version https://git-lfs.example/spec/v1\n", "not a safetensors file");
  check(Safetensors().serialize(), "not a model from `ocrtool train`");
  check(bytes + "x", "belong to no tensor");
  check(edited("F32", "F16"), "is F16, not F32");
  check(edited("\"shape\"", "\"shap\":"), "header is damaged");
  check(edited("\"shape\":[4]", "\"shape\":[9]"), "does not fit its offsets");

  const auto described = [&](const std::string& key, const std::string& value) {
    Safetensors file = Safetensors::parse(bytes);
    file.metadata[key] = value;
    return file.serialize();
  };
  check(described("version", "3"), "A newer Headrace");
  check(described("cell", "gru"), R"("cell" is "gru")");
  check(described("hidden", "99999999"), "not a number from 1 to 1024");
  check(described("hidden", "2"), R"(lacks a tensor "layers.0.forward.input" of shape [8, 8])");
  check(described("beam_width", "0"), "not a number from 1 to 10000");
  check(described("layers", "1"), "more tensors");
  check(described("alphabet", "abcda"), "a character twice");

  Safetensors infinite = Safetensors::parse(bytes);
  infinite.tensors["output.bias"].values[0] = HUGE_VALF;
  check(infinite.serialize(), "not finite");
}

}  // namespace
}  // namespace headrace::ocr

#include "ocr/trainer.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "ocr/cpu_backend.hpp"
#include "ocr/error_rate.hpp"
#include "ocr/lines.hpp"
#include "ocr/reading.hpp"
#include "tests/ocr/toy_lines.hpp"

namespace headrace::ocr {
namespace {

/// A tiny model on toy lines, ready to train.
struct Run {
  explicit Run(const Recipe& recipe, int pipeline_threads = 2)
      : trainer(*backend, model, lines, survey, recipe, pipeline_threads) {}

  std::vector<float> finish() {
    while (!trainer.finished()) trainer.step();
    return backend->state().weights;
  }

  static Dataset records_of(const std::vector<std::string>& texts) {
    std::vector<std::string> records;
    records.reserve(texts.size());
    for (const std::string& text : texts)
      records.push_back(toy::example("", text, text).serialize());
    return transcribed_lines(from_tensor_slices(Element{{"record", Tensor(records)}}), {});
  }

  Dataset lines = records_of(toy::texts(24, 1));
  Model model{
      .framing = {.height = 8, .columns = 2}, .hidden = 16, .layers = 1, .alphabet = U"abc"};
  Survey survey = survey_lines(lines, model.framing, 2, [](std::int64_t) {});
  std::unique_ptr<Backend> backend = cpu_backend(model.architecture(), 2);
  Trainer trainer;
};

TEST_CASE("Training learns to read lines that it never saw") {
  Run run({.learning_rate = 0.03F, .limits = {.steps = 150}});
  run.finish();
  ErrorCounts errors;
  read_lines(*run.backend, run.model, Run::records_of(toy::texts(20, 2)), 2,
             [&](const Reading& line) { errors.add(line.text, line.truth); });
  CHECK(errors.lines == 20);
  CHECK(errors.cer() < 0.05);
}

TEST_CASE("The seed decides the weights, and the pipeline's threads do not") {
  const Recipe recipe{.seed = 3, .limits = {.epochs = 2}};
  const std::vector<float> weights = Run(recipe, 1).finish();
  CHECK(Run(recipe, 4).finish() == weights);
  CHECK(Run({.seed = 4, .limits = recipe.limits}).finish() != weights);
  CHECK(Run({.augment = false, .seed = 3, .limits = recipe.limits}).finish() != weights);
}

TEST_CASE("A run of gradients that are not finite stops training") {
  Run run({.batch_size = 1});
  State state = run.backend->state();
  state.weights.back() = std::nanf("");
  run.backend->set_state(state);
  CHECK_THROWS_WITH(run.finish(), doctest::Contains("the last 50 gradients were not finite"));
  CHECK(run.trainer.progress().skipped_updates == 50);
}

}  // namespace
}  // namespace headrace::ocr

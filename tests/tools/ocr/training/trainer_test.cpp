#include "ocr/training/trainer.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "ocr/cpu/backend.hpp"
#include "ocr/data/lines.hpp"
#include "ocr/training/fine_tuning.hpp"
#include "ocr/training/hooks.hpp"
#include "tests/tools/ocr/data/toy_lines.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/training/thread_ranks.hpp"

namespace headrace::ocr {
namespace {

Dataset toy_dataset(int count, std::uint64_t seed) {
  std::vector<std::string> records = toy::texts(count, seed);
  for (std::string& text : records) text = toy::example("", text, text).serialize();
  return transcribed_lines(from_tensor_slices(Element{{"record", Tensor(records)}}), {});
}

/// A tiny model on toy lines, ready to train.
struct Run {
  explicit Run(const Recipe& recipe, int pipeline_threads = 2,
               const std::optional<Checkpoint>& from = {}, Ranks& ranks = lone_rank())
      : trainer(*backend, batches_for(lines, survey, model, recipe, ranks), recipe,
                from ? *from : beginning(recipe.seed), pipeline_threads, ranks) {}

  Checkpoint beginning(std::uint64_t seed) const {
    Checkpoint start{.model = model, .training_lines = survey.digest};
    start.model.weights = first_weights(model, seed);
    return start;
  }

  std::vector<float> finish(const std::vector<Hook>& hooks = {}) {
    run_loop(trainer, hooks, [] { return false; });
    return backend->state().weights;
  }

  Dataset lines = toy_dataset(24, 1);
  Model model{
      .framing = {.height = 8, .columns = 2}, .hidden = 16, .layers = 1, .alphabet = U"abc"};
  Survey survey = survey_lines(lines, 2, [](std::int64_t) {});
  std::unique_ptr<Backend> backend = cpu_backend(model.architecture(), 2);
  Trainer trainer;
};

std::vector<std::u32string> toy_readings(const Model& model) {
  const auto backend = cpu_backend(model.architecture(), 1);
  backend->set_state({.weights = model.weights});
  std::vector<std::u32string> texts;
  read_lines(*backend, model, toy_dataset(20, 2), 1,
             [&](const Reading& line) { texts.push_back(line.text); });
  return texts;
}

TEST_CASE("Training learns to read lines that it never saw, and new classes do not undo that") {
  Run run({.learning_rate = 0.03F, .limits = {.steps = 150}});
  run.finish({validation(toy_dataset(20, 2), {.every_steps = 1000})});
  CHECK(run.trainer.standing().latest.value().cer < 0.05);

  const Model trained = run.trainer.checkpoint().model;
  const Model grown = with_characters(trained, U"Abz");
  CHECK(grown.alphabet == U"abcAz");
  CHECK(toy_readings(grown) == toy_readings(trained));
  CHECK(with_characters(trained, U"ca") == trained);
}

TEST_CASE("The seed decides the weights, and the pipeline's threads do not") {
  const Recipe recipe{.seed = 3, .limits = {.epochs = 2}};
  const std::vector<float> weights = Run(recipe, 1).finish();
  CHECK(Run(recipe, 4).finish() == weights);
  CHECK(Run({.seed = 4, .limits = recipe.limits}).finish() != weights);
  CHECK(Run({.augment = false, .seed = 3, .limits = recipe.limits}).finish() != weights);
}

TEST_CASE("A new trainer at every step ends with the same weights") {
  for (const Optimizer optimizer : {Optimizer::adam, Optimizer::momentum}) {
    const Recipe recipe{.optimizer = optimizer, .limits = {.steps = 8}};  // An epoch is 6.
    Checkpoint saved = Run(recipe).trainer.checkpoint();
    while (saved.progress.steps < 8) {
      Run run(recipe, 2, saved);
      run.trainer.step();
      CHECK(run.trainer.progress().seconds > saved.progress.seconds);
      saved = parse_checkpoint(serialize_checkpoint(run.trainer.checkpoint()));
    }
    CHECK(saved.model.weights == Run(recipe).finish());
  }
}

TEST_CASE("Early stopping counts validations without improvement, and keeps the best weights") {
  // The tie at step 4 is the best, but only the gain at step 3 renews the patience.
  const std::vector<double> errors{0.5, 0.6, 0.4, 0.4, 0.7, 0.45, 0.8};
  std::vector<float> weights_at_4;
  const Hook scripted = [&](Turn& turn) {
    const std::int64_t step = turn.trainer.progress().steps;
    if (step > 0) turn.score = {.step = step, .cer = 1, .label_error_rate = errors.at(step - 1)};
    if (step == 4) weights_at_4 = turn.trainer.backend().state().weights;
  };
  Run run({});
  run.finish({scripted, keep_best(Metric::label_error_rate), early_stopping(3)});
  Checkpoint end = run.trainer.checkpoint();
  CHECK(end.progress.cooling_from == 6);
  CHECK(end.progress.steps == 7);
  CHECK(end.standing.best.value().step == 4);
  CHECK(end.standing.best_weights == weights_at_4);

  reconsider_early_stop(end, 3);
  CHECK(Run({}, 2, end).trainer.finished());
  reconsider_early_stop(end, 4);
  CHECK(!Run({}, 2, end).trainer.finished());
}

TEST_CASE("A request to stop cuts a validation short, and the resumed run makes up for it") {
  const std::vector<Hook> hooks{validation(toy_dataset(3, 2), {.every_steps = 2})};
  Run stopped({});
  int asked_at_step_2 = 0;
  run_loop(stopped.trainer, hooks,
           [&] { return stopped.trainer.progress().steps == 2 && ++asked_at_step_2 > 2; });
  const Checkpoint saved = stopped.trainer.checkpoint();
  CHECK(saved.progress.steps == 2);
  CHECK(!saved.standing.latest);

  Run resumed({}, 2, saved);
  run_loop(resumed.trainer, hooks, [&] { return resumed.trainer.progress().steps == 3; });
  CHECK(resumed.trainer.standing().latest.value().step == 2);
}

TEST_CASE("Augmentation neither crowds a line that fits nor rescues one that does not") {
  const Framing framing{.height = 8, .columns = 1};
  const auto frame_counts = [&](std::int64_t letters, bool distort) {
    std::string text;
    for (std::int64_t i = 0; i < letters; ++i) text += "ab"[i % 2];
    const std::vector<std::string> records(20, toy::example("", "abcabc", text).serialize());
    const Dataset lines =
        transcribed_lines(from_tensor_slices(Element{{"record", Tensor(records)}}), {});
    std::set<std::int64_t> counts;
    for (const Element& line : framed(lines, framing, distort).iterate({.seed = 1}))
      counts.insert(line["frames"].shape()[0]);
    return counts;
  };
  const std::int64_t room = *frame_counts(1, false).begin();
  CHECK(*frame_counts(1, true).begin() < room);
  CHECK(*frame_counts(room, true).begin() == room);
  CHECK(frame_counts(room + 1, true) == std::set{room});
}

TEST_CASE("Validation comes about each epoch, but not too often for a small book") {
  CHECK(default_validation_steps(2'000, 200, 4) == 500);
  CHECK(default_validation_steps(2'000, 2'000, 4) == 3'000);
  CHECK(default_validation_steps(40, 5, 4) == 200);
  CHECK(default_validation_steps(10'000'000, 1'000, 4) == 12'500);
}

TEST_CASE("A run of gradients that are not finite stops training") {
  Run run({.batch_size = 1});
  State state = run.backend->state();
  state.weights.back() = std::nanf("");
  run.backend->set_state(state);
  CHECK_THROWS_WITH(run.finish(), doctest::Contains("the last 50 gradients were not finite"));
  CHECK(run.trainer.progress().skipped_updates == 50);
}

TEST_CASE("Any number of ranks learns and scores as one does, from any other number's checkpoint") {
  const Recipe recipe{.learning_rate = 0.03F, .limits = {.steps = 24}};
  const std::vector<Hook> hooks{validation(toy_dataset(11, 2), {.every_steps = 6}),
                                keep_best(Metric::cer)};
  Run alone(recipe);
  const std::vector<float> weights = alone.finish(hooks);

  std::optional<Checkpoint> saved;
  for (const int count : {3, 1, 6, 2}) {
    const std::int64_t last_step = saved ? saved->progress.steps + 6 : 7;  // An epoch is 6.
    const auto ends = on_ranks(count, [&](Ranks& ranks) {
      Run run(recipe, 1, saved, ranks);
      run_loop(run.trainer, hooks, [&] { return run.trainer.progress().steps == last_step; });
      return run.trainer.checkpoint();
    });
    saved = ends.front();
    CHECK(ends.back().model == saved->model);
    CHECK(ends.back().progress == saved->progress);
    CHECK(ends.back().standing == saved->standing);
  }
  CHECK(reference::worst_error(saved.value().model.weights, weights) < 1e-4);
  const Score score = saved.value().standing.latest.value();
  const Score expected = alone.trainer.standing().latest.value();
  CHECK(score.cer == expected.cer);
  CHECK(score.label_error_rate == doctest::Approx(expected.label_error_rate));
}

TEST_CASE("The ranks share a validation, and the chief has its first lines") {
  const Dataset lines = toy_dataset(11, 2);
  const auto validate = [&](Ranks& ranks) {
    Run run({}, 1, {}, ranks);
    int lines_read = 0;
    const std::function<bool()> count_line = [&] { return ++lines_read < 0; };
    Turn turn{.trainer = run.trainer, .stop_requested = count_line};
    validation(lines, {.at_step_zero = true})(turn);
    std::u32string truths;
    for (const Reading& line : turn.samples) truths += line.truth + U' ';
    return std::tuple(lines_read, truths, turn.score.value().cer);
  };
  const auto [all_lines, samples, cer] = validate(lone_rank());
  const auto shared = on_ranks(2, validate);
  CHECK(all_lines == 11);
  CHECK(shared[0] == std::tuple(8, samples, cer));
  CHECK(std::get<int>(shared[1]) == 3);
}

TEST_CASE("A rank decodes only its own lines") {
  // One line in four is no image, and each batch of four has all the lines.
  std::vector<std::string> records(4, toy::example("", "abc", "abc").serialize());
  records[2] = toy::example("", "abc", "abc").set("image/encoded", "GIF89a").serialize();
  const Dataset lines =
      transcribed_lines(from_tensor_slices(Element{{"record", Tensor(records)}}), {});
  std::vector<std::string> errors;
  for (const std::int64_t index : {0, 1, 2, 3}) {
    try {
      Element batch;
      training_batches(lines, {.alphabet = U"abc"}, 4, 4, true, {index, 4})
          .iterate({.seed = 1})
          .next(batch);
    } catch (const DataError& error) {
      errors.push_back(error.reason());
    }
  }
  CHECK(errors == std::vector<std::string>{
                      R"(the image is not PNG, JPEG or TIFF: it starts with "GIF89a".)"});
}

TEST_CASE("The ranks end at the same step, with the same weights, whatever ends the run") {
  Recipe recipe;
  std::vector<Hook> hooks{validation(toy_dataset(7, 2), {.every_steps = 2})};
  int asks_at_step_2 = INT32_MAX;  // Before the last rank wants to stop.
  std::optional<std::int64_t> steps = 2;
  bool validated = true;
  SUBCASE("one rank's request") {
    asks_at_step_2 = 0;
    validated = false;
  }
  SUBCASE("one rank's request in a validation") {
    asks_at_step_2 = 1;
    validated = false;
  }
  SUBCASE("the chief's clock") {
    recipe.limits.seconds = 0.03;
    steps.reset();
  }
  SUBCASE("early stopping") {
    recipe.learning_rate = 0;
    hooks.insert(hooks.end(), {keep_best(Metric::cer), early_stopping(1)});
    steps = 5;
  }
  const auto ends = on_ranks(2, [&](Ranks& ranks) {
    Run run(recipe, 1, {}, ranks);
    int asked = 0;
    run_loop(run.trainer, hooks, [&] {
      return !ranks.is_chief() && run.trainer.progress().steps == 2 && asked++ >= asks_at_step_2;
    });
    return run.trainer.checkpoint();
  });
  CHECK(ends[0].progress.steps == steps.value_or(ends[1].progress.steps));
  CHECK(ends[0].progress == ends[1].progress);
  CHECK(ends[0].model == ends[1].model);
  for (const Checkpoint& end : ends) CHECK(end.standing.latest.has_value() == validated);
}

TEST_CASE("Ranks count their seats apart for each thing that they name") {
  const auto seats =
      on_ranks(3, [](Ranks& ranks) { return ranks.seat_at(ranks.index() == 1 ? "b" : "a"); });
  CHECK(seats == std::vector<Seat>{{0, 2}, {0, 1}, {1, 2}});
}

}  // namespace
}  // namespace headrace::ocr

#include "ocr/cpu/backend.hpp"

#include <hwy/targets.h>

#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/reference.hpp"
#include "tests/tools/ocr/training/shared_step.hpp"

namespace headrace::ocr {
namespace {

using reference::Problem;
using reference::random_problem;
using reference::worst_error;
using testing::needs_outside_data;

// No size is a multiple of a vector's width.
constexpr Architecture odd_sizes{.features = 7, .hidden = 19, .layers = 3, .classes = 13};

Problem ragged_problem(Cell cell = Cell::lstm) {
  Architecture architecture = odd_sizes;
  architecture.cell = cell;
  return random_problem(architecture, {9, 1, 23, 0, 14, 23, 5}, {3, 1, 8, 0, 0, 5, 2});
}

std::unique_ptr<Backend> loaded(const Problem& problem, int threads = 2) {
  auto backend = cpu_backend(problem.architecture, threads);
  backend->set_state({.weights = problem.weights});
  return backend;
}

void check_against_reference(const Problem& problem, int threads, float dropout) {
  const auto backend = loaded(problem, threads);
  const auto plain = reference::evaluate(problem.architecture, problem.weights, problem.batch());
  CHECK(worst_error(backend->logits(problem.batch()), plain.logits) < 1e-5);

  const auto dropped =
      reference::evaluate(problem.architecture, problem.weights, problem.batch(), dropout, 77);
  backend->train(problem.batch(), {.dropout = dropout, .dropout_key = 77});
  CHECK(backend->take_totals().loss == doctest::Approx(dropped.loss).epsilon(1e-5));
  CHECK(worst_error(backend->gradient(), dropped.gradient) < 1e-5);
}

TEST_CASE("Logits, gradients and momentum steps match TensorFlow's" * needs_outside_data()) {
  const Cell cell = reference::each_cell();
  const auto sample =
      testing::read_json(testing::outside("conformance/models.json")).at(name_of(cell));
  const Problem problem = reference::tensorflow_problem(sample, cell);
  const auto losses = [&](const std::vector<float>& weights) {
    return reference::evaluate(problem.architecture, weights, problem.batch()).losses;
  };
  std::vector<float> logits;
  for (std::size_t line = 0; line < problem.frame_counts.size(); ++line) {
    std::vector<float> scores = reference::flattened(sample["logits"][line]);
    std::fill(scores.begin() + problem.frame_counts[line] * problem.architecture.classes,
              scores.end(), 0.0F);
    logits.insert(logits.end(), scores.begin(), scores.end());
  }
  const std::vector<float> gradient = reference::in_layout(sample["gradients"], cell);

  const auto plain = reference::evaluate(problem.architecture, problem.weights, problem.batch());
  CHECK(worst_error(plain.logits, logits) < 1e-5);
  CHECK(worst_error(plain.losses, reference::flattened(sample["losses"])) < 1e-5);
  CHECK(worst_error(plain.gradient, gradient) < 1e-5);

  const auto backend = loaded(problem);
  const Step step{.optimizer = Optimizer::momentum, .learning_rate = 0.1F, .momentum = 0.5F};
  CHECK(worst_error(backend->logits(problem.batch()), logits) < 1e-5);
  backend->train(problem.batch(), step);
  CHECK(backend->take_totals().loss == doctest::Approx(plain.loss).epsilon(1e-5));
  CHECK(worst_error(backend->gradient(), gradient) < 1e-5);
  backend->train(problem.batch(), step);
  backend->train(problem.batch(), step);
  CHECK(worst_error(losses(backend->state().weights),
                    reference::flattened(sample["losses_after_3_steps"])) < 1e-5);
}

TEST_CASE("Ranks on the CPU take the steps of one, also with more ranks than lines") {
  reference::check_shared_steps([](const Architecture& shape) { return cpu_backend(shape, 3); });
}

TEST_CASE("The reference's gradient is the slope of its loss, through layers and dropout") {
  Problem problem = random_problem(
      {.features = 2, .hidden = 2, .layers = 2, .classes = 3, .cell = reference::each_cell()},
      {5, 3}, {2, 1});
  const auto evaluate = [&] {
    return reference::evaluate(problem.architecture, problem.weights, problem.batch(), 0.25F, 5);
  };
  std::vector<double> slopes;
  for (float& weight : problem.weights) {
    const float middle = weight;
    const double above = weight = middle + 1e-3F;
    const double loss_above = evaluate().loss;
    const double below = weight = middle - 1e-3F;
    slopes.push_back((loss_above - evaluate().loss) / (above - below) / 2);
    weight = middle;
  }
  CHECK(worst_error(evaluate().gradient, slopes) < 1e-5);
}

TEST_CASE("Ragged lines padded with NaN match the reference on any number of threads") {
  const Problem problem = ragged_problem(reference::each_cell());
  for (const int threads : {1, 2, 5, 32}) {
    CAPTURE(threads);
    check_against_reference(problem, threads, threads == 1 ? 0.0F : 0.3F);
  }
}

TEST_CASE("Every instruction set matches the reference") {
  const Problem wide =
      random_problem({.features = 8, .hidden = 64, .layers = 1, .classes = 40},
                     {6, 4, 1, 2, 3, 5, 7, 8, 9, 9, 9}, {2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1});
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check_against_reference(ragged_problem(), 1, 0.3F);
    check_against_reference(wide, 1, 0);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("Gates that are driven far past their bend match the reference") {
  Problem problem =
      random_problem({.features = 1, .hidden = 19, .layers = 1, .classes = 3}, {9}, {1});
  problem.frames = {-1e30F, -3e4F, -90, -9, 0, 9, 90, 3e4F, 1e30F};
  const auto plain = reference::evaluate(problem.architecture, problem.weights, problem.batch());
  CHECK(worst_error(loaded(problem)->logits(problem.batch()), plain.logits) < 1e-5);
}

TEST_CASE("Both optimisers follow the reference, with clipping and weight decay") {
  const Problem problem = ragged_problem();
  for (const Optimizer optimizer : {Optimizer::adam, Optimizer::momentum}) {
    const Step step{
        .optimizer = optimizer, .learning_rate = 0.02F, .weight_decay = 0.5F, .clip_norm = 1};
    const auto backend = loaded(problem);
    State expected{.weights = problem.weights};
    for (int steps = 0; steps < 3; ++steps) {
      backend->train(problem.batch(), step);
      const std::vector<float> gradient = backend->gradient();
      reference::update(expected, std::vector<double>(gradient.begin(), gradient.end()), step);
    }
    CHECK(worst_error(backend->state().weights, expected.weights) < 1e-6);
    CHECK(backend->state().updates == 3);
  }
}

TEST_CASE("A line's result is the same alone as beside a longer one") {
  const Problem pair = random_problem(odd_sizes, {11, 40}, {4, 9});
  const Batch alone{.frames = std::span(pair.frames).first(11UL * odd_sizes.features),
                    .frame_counts = std::span(pair.frame_counts).first(1)};
  const auto backend = loaded(pair);
  const std::vector<float> own = backend->logits(alone);
  const std::vector<float> shared = backend->logits(pair.batch());
  CHECK(worst_error(own, std::span(shared).first(own.size())) < 1e-6);
  CHECK(backend->read(alone).front() == backend->read(pair.batch()).front());
}

TEST_CASE("The same steps give the same bits, also across a move of the state") {
  const Problem problem = ragged_problem();
  const Problem other = random_problem(odd_sizes, {31, 30, 2}, {9, 9, 1}, 2);
  const Step step{.clip_norm = 1, .dropout = 0.2F, .dropout_key = 9};
  const auto unbroken = loaded(problem, 4);
  unbroken->train(other.batch(), step);
  const auto moved = cpu_backend(odd_sizes, 4);
  moved->set_state(unbroken->state());
  for (int steps = 0; steps < 3; ++steps) {
    unbroken->train(problem.batch(), step);
    moved->train(problem.batch(), step);
  }
  CHECK(unbroken->state().weights == moved->state().weights);
}

TEST_CASE("A label that cannot fit is counted and adds nothing") {
  Problem problem = random_problem(odd_sizes, {3, 8, 0}, {3, 2, 1});
  problem.labels[1] = problem.labels[0];
  check_against_reference(problem, 2, 0);

  const auto backend = loaded(problem);
  backend->train(problem.batch(), {});
  const Totals totals = backend->take_totals();
  CHECK(totals.lines == 1);
  CHECK(totals.infeasible_lines == 2);
  CHECK(totals.skipped_updates == 0);
  CHECK(backend->take_totals().lines == 0);

  backend->train(random_problem(odd_sizes, {1}, {2}).batch(), {});
  CHECK(backend->gradient() == std::vector<float>(problem.weights.size()));
}

TEST_CASE("A gradient that is not finite changes nothing and is counted") {
  for (const float poison : {std::nanf(""), std::numeric_limits<float>::infinity()}) {
    Problem problem = ragged_problem();
    const auto backend = loaded(problem);
    const float sound = std::exchange(problem.frames[3], poison);
    backend->train(problem.batch(), {.weight_decay = 0.1F, .clip_norm = 1});
    CHECK(backend->take_totals().skipped_updates == 1);
    CHECK(backend->state().weights == problem.weights);
    CHECK(backend->state().updates == 0);

    problem.frames[3] = sound;
    backend->train(problem.batch(), {});
    CHECK(backend->take_totals().skipped_updates == 0);
  }
}

TEST_CASE("Batches and states that do not fit are refused") {
  Problem problem = ragged_problem();
  const auto backend = loaded(problem);
  SUBCASE("the blank in a label") { problem.labels[0] = odd_sizes.classes - 1; }
  SUBCASE("a label past the padding") { problem.label_lengths[0] = 9; }
  SUBCASE("a line past the padding") { problem.frame_counts[0] = 24; }
  CHECK_THROWS_AS(backend->train(problem.batch(), {}), std::invalid_argument);
  CHECK_THROWS_AS(backend->set_state({.weights = {1, 2}}), std::invalid_argument);
}

}  // namespace
}  // namespace headrace::ocr

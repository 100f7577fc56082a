#include <nlohmann/json.hpp>

#include "ocr/cpu/backend.hpp"
#include "ocr/cuda/backend.hpp"
#include "tests/gpu/machine.hpp"
#include "tests/support/files.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/reference.hpp"
#include "tests/tools/ocr/training/shared_step.hpp"

namespace headrace::ocr {
namespace {

using reference::Problem;
using reference::random_problem;
using testing::on_gpu;
using testing::on_gpu_in_any_order;

constexpr Architecture full_width{.features = 12, .hidden = 128, .layers = 2, .classes = 37};
constexpr Architecture narrow{.features = 7, .hidden = 22, .layers = 2, .classes = 13};
constexpr Architecture odd_width{.features = 7, .hidden = 19, .layers = 3, .classes = 13};

/// Lines of no frames and of one, an empty label, one that cannot fit, a block of the tuned path
/// that is not full, and more frames than one graph of the general path.
Problem awkward_problem(const Architecture& architecture) {
  return random_problem(architecture, {9, 1, 18, 0, 3, 4, 7}, {3, 1, 6, 0, 4, 0, 2});
}

std::unique_ptr<Backend> gpu_with(const Problem& problem, Precision precision) {
  auto backend = cuda_backend(problem.architecture, precision);
  backend->set_state({.weights = problem.weights});
  return backend;
}

/// The largest difference, as a share of the largest expected value. NaN counts as infinite.
template <class Actual, class Expected>
double relative_error(const Actual& actual, const Expected& expected) {
  REQUIRE(actual.size() == expected.size());
  double difference = 0;
  double largest = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i])) return INFINITY;
    difference = std::max<double>(difference, std::abs(actual[i] - expected[i]));
    largest = std::max<double>(largest, std::abs(expected[i]));
  }
  return difference / largest;
}

double tolerance(Precision precision) { return precision == Precision::float32 ? 3e-5 : 1e-2; }

/// Block by block, since a wrong block of small values would hide beside large ones.
template <class Expected>
void check_gradient(const Architecture& architecture, const std::vector<float>& actual,
                    const Expected& expected, double limit) {
  for (const NamedBlock& named : Layout(architecture).blocks) {
    CAPTURE(named.name);
    const Block& block = named.block;
    CHECK(relative_error(std::span(actual).subspan(block.offset, block.size()),
                         std::span(expected).subspan(block.offset, block.size())) < limit);
  }
}

/// Returns the gradient.
std::vector<float> check_step(const Problem& problem, Precision precision, float dropout) {
  const auto expected =
      reference::evaluate(problem.architecture, problem.weights, problem.batch(), dropout, 77);
  const auto backend = gpu_with(problem, precision);
  backend->train(problem.batch(), {.dropout = dropout, .dropout_key = 77});
  const Totals totals = backend->take_totals();
  CHECK(totals.loss == doctest::Approx(expected.loss).epsilon(tolerance(precision) / 5));
  CHECK(totals.infeasible_lines == std::ranges::count(expected.losses, INFINITY));
  CHECK(totals.lines + totals.infeasible_lines == std::ssize(expected.losses));
  CHECK(totals.skipped_updates == 0);
  std::vector<float> gradient = backend->gradient();
  check_gradient(problem.architecture, gradient, expected.gradient, tolerance(precision));
  return gradient;
}

void check_step_in_any_order(const Problem& problem, Precision precision) {
  std::vector<float> first;
  on_gpu_in_any_order([&] {
    const std::vector<float> gradient = check_step(problem, precision, 0.3F);
    if (first.empty()) first = gradient;
    CHECK(gradient == first);
  });
}

TEST_SUITE("parity") {
  TEST_CASE("The tuned path matches the reference, with the same bits in any order") {
    check_step_in_any_order(awkward_problem(full_width), Precision::mixed);
  }

  TEST_CASE("The general path matches the reference, with the same bits in any order") {
    check_step_in_any_order(awkward_problem(odd_width), Precision::float32);
  }

  TEST_CASE("Grid2LSTM matches the reference on both paths, with the same bits in any order") {
    const Problem tuned =
        random_problem({7, 22, 2, 13, Cell::grid2lstm}, {5, 0, 1, 3}, {2, 0, 1, 1});
    on_gpu([&] {
      CHECK(gpu_with(tuned, Precision::mixed)
                ->description()
                .ends_with("tuned path in float16 and TF32"));
      check_step(tuned, Precision::mixed, 0);
    });
    check_step_in_any_order(awkward_problem({7, 19, 2, 13, Cell::grid2lstm}), Precision::float32);
  }

  TEST_CASE("Each size takes the path that it should, and matches the reference there") {
    const auto check = [](int hidden, Precision precision, const char* path) {
      CAPTURE(hidden);
      const Problem problem = random_problem({5, hidden, 1, 6}, {5, 3}, {2, 1});
      CHECK(gpu_with(problem, precision)->description().ends_with(path));
      check_step(problem, precision, 0);
    };
    on_gpu([&] {
      check(2, Precision::mixed, "tuned path in float16 and TF32");
      check(102, Precision::mixed, "tuned path in float16 and TF32");
      check(19, Precision::mixed, "general path in TF32");
      check(130, Precision::mixed, "general path in TF32");
      check(32, Precision::tf32, "general path in TF32");
      check(1, Precision::float32, "general path in float32");
    });
  }

  TEST_CASE("Small gradients survive the tuned path's float16") {
    Problem problem = random_problem({5, 32, 1, 6}, {12}, {3});
    const Block output = Layout(problem.architecture).output;
    for (float& weight : std::span(problem.weights).subspan(output.offset, output.size())) {
      weight *= 1e-6F;
    }
    on_gpu([&] { check_step(problem, Precision::mixed, 0); });
  }

  TEST_CASE("Scores, gradients and momentum steps match TensorFlow's" *
            testing::needs_outside_data()) {
    const Cell cell = reference::each_cell();
    const auto sample =
        testing::read_json(testing::outside("conformance/models.json")).at(name_of(cell));
    const Problem problem = reference::tensorflow_problem(sample, cell);
    std::vector<float> logits;
    for (std::size_t line = 0; line < problem.frame_counts.size(); ++line) {
      std::vector<float> scores = reference::flattened(sample["logits"][line]);
      std::fill(scores.begin() + problem.frame_counts[line] * problem.architecture.classes,
                scores.end(), 0.0F);
      logits.insert(logits.end(), scores.begin(), scores.end());
    }
    const auto check = [&](Precision precision) {
      const auto backend = gpu_with(problem, precision);
      const Step step{.optimizer = Optimizer::momentum, .learning_rate = 0.1F, .momentum = 0.5F};
      CHECK(relative_error(backend->logits(problem.batch()), logits) < tolerance(precision));
      backend->train(problem.batch(), step);
      check_gradient(problem.architecture, backend->gradient(),
                     reference::in_layout(sample["gradients"], cell), tolerance(precision));
      backend->train(problem.batch(), step);
      backend->train(problem.batch(), step);
      const auto after =
          reference::evaluate(problem.architecture, backend->state().weights, problem.batch());
      CHECK(relative_error(after.losses, reference::flattened(sample["losses_after_3_steps"])) <
            tolerance(precision));
    };
    on_gpu([&] {
      check(Precision::mixed);
      check(Precision::float32);
    });
  }

  TEST_CASE("Scores and readings are the CPU's, whatever a line's batch mates") {
    const Problem problem = awkward_problem(narrow);
    const auto cpu = cpu_backend(narrow, 1);
    cpu->set_state({.weights = problem.weights});
    const Batch first{.frames = std::span(problem.frames).first(9UL * narrow.features),
                      .frame_counts = std::span(problem.frame_counts).first(1)};
    on_gpu([&] {
      for (const Precision precision : {Precision::mixed, Precision::float32}) {
        const auto backend = gpu_with(problem, precision);
        for (const Batch& batch : {problem.batch(), first}) {
          CHECK(relative_error(backend->logits(batch), cpu->logits(batch)) < tolerance(precision));
          if (precision == Precision::float32) CHECK(backend->read(batch) == cpu->read(batch));
        }
      }
    });
  }

  TEST_CASE("Both optimisers follow the reference, with clipping and weight decay") {
    const Problem problem = random_problem(odd_width, {6, 4}, {2, 1});
    const auto check = [&](const Step& step) {
      const auto backend = gpu_with(problem, Precision::float32);
      State expected{.weights = problem.weights};
      for (int steps = 0; steps < 3; ++steps) {
        backend->train(problem.batch(), step);
        const std::vector<float> gradient = backend->gradient();
        reference::update(expected, std::vector<double>(gradient.begin(), gradient.end()), step);
      }
      CHECK(relative_error(backend->state().weights, expected.weights) < 1e-6);
      CHECK(relative_error(backend->state().first_moment, expected.first_moment) < 1e-6);
      CHECK(backend->state().updates == 3);
    };
    on_gpu([&] {
      check({.learning_rate = 0.02F, .weight_decay = 0.5F, .clip_norm = 1});
      check({.optimizer = Optimizer::momentum, .learning_rate = 0.02F, .clip_norm = 1});
      check({.optimizer = Optimizer::momentum, .weight_decay = 0.5F, .clip_norm = 1e6F});
    });
  }

  TEST_CASE("Queued steps on growing batches track the CPU, and a state moves both ways") {
    const Problem start = random_problem(narrow, {1}, {1});
    const auto train = [](Backend& backend, std::uint32_t first, std::uint32_t last) {
      for (std::uint32_t step = first; step < last; ++step) {
        const Problem batch = random_problem(narrow, {3 + step, 2, 4}, {2, 1, 1}, step);
        backend.train(batch.batch(),
                      {.learning_rate = 0.01F, .dropout = 0.2F, .dropout_key = step});
      }
      return backend.take_totals().loss;
    };
    const auto cpu = cpu_backend(narrow, 1);
    cpu->set_state({.weights = start.weights});
    train(*cpu, 0, 1);
    const State after_one = cpu->state();
    const double loss = train(*cpu, 1, 7);
    const double next_loss = train(*cpu, 7, 9);
    on_gpu_in_any_order([&] {
      const auto backend = cuda_backend(narrow, Precision::mixed);
      backend->set_state(after_one);
      CHECK(train(*backend, 1, 7) == doctest::Approx(loss).epsilon(2e-3));
      cpu->set_state(backend->state());
      CHECK(train(*cpu, 7, 9) == doctest::Approx(next_loss).epsilon(2e-3));
    });
  }

  TEST_CASE("Ranks on a GPU take the steps of one, also with more ranks than lines") {
    on_gpu([] {
      reference::check_shared_steps(
          [](const Architecture& shape) { return cuda_backend(shape, Precision::float32); });
    });
  }

  TEST_CASE("A resumed run gives the same bits, whatever batches came before") {
    const Problem small = random_problem(narrow, {4, 6}, {1, 2});
    const Problem large =
        random_problem(narrow, std::vector<std::int64_t>(9, 3), std::vector<std::int64_t>(9, 1), 2);
    const Step step{.clip_norm = 1, .dropout = 0.2F, .dropout_key = 9};
    on_gpu([&] {
      for (const Precision precision : {Precision::mixed, Precision::tf32}) {
        const auto unbroken = gpu_with(small, precision);
        unbroken->train(large.batch(), step);
        const auto resumed = cuda_backend(narrow, precision);
        resumed->set_state(unbroken->state());
        unbroken->train(small.batch(), step);
        resumed->train(small.batch(), step);
        CHECK(unbroken->state().weights == resumed->state().weights);
      }
    });
  }

  TEST_CASE("A gradient that is not finite changes nothing, is counted, and leaves no trace") {
    on_gpu([] {
      for (const Precision precision : {Precision::mixed, Precision::tf32}) {
        Problem problem = random_problem(narrow, {4, 6}, {1, 2});
        const auto backend = gpu_with(problem, precision);
        const float sound = std::exchange(problem.frames[3], NAN);
        backend->train(problem.batch(), {.weight_decay = 0.1F, .clip_norm = 1});
        CHECK(backend->take_totals().skipped_updates == 1);
        CHECK(backend->state().weights == problem.weights);
        CHECK(backend->state().updates == 0);

        problem.frames[3] = sound;
        backend->train(problem.batch(), {});
        CHECK(backend->take_totals().skipped_updates == 0);
      }
    });
  }

  TEST_CASE("A batch with nothing to learn or read gives zeros") {
    const Problem problem = random_problem(narrow, {1, 0}, {2, 0});
    on_gpu([&] {
      const auto backend = gpu_with(problem, Precision::mixed);
      backend->train(random_problem(narrow, {3}, {1}).batch(), {});
      backend->take_totals();
      backend->train(problem.batch(), {});
      const Totals totals = backend->take_totals();
      CHECK(totals.loss == 0);
      CHECK(totals.lines == 1);
      CHECK(totals.infeasible_lines == 1);
      CHECK(backend->gradient() == std::vector<float>(problem.weights.size()));
      CHECK(backend->read(random_problem(narrow, {0}, {0}).batch()).front().empty());
      CHECK(backend->logits({}).empty());
    });
  }

  TEST_CASE("Batches and states that do not fit are refused") {
    Problem problem = awkward_problem(narrow);
    SUBCASE("the blank in a label") { problem.labels[0] = narrow.classes - 1; }
    SUBCASE("a label past the padding") { problem.label_lengths[0] = 7; }
    SUBCASE("a line past the padding") { problem.frame_counts[0] = 19; }
    SUBCASE("a negative length") { problem.frame_counts[0] = -1; }
    on_gpu([&] {
      const auto backend = gpu_with(problem, Precision::mixed);
      CHECK_THROWS_AS(backend->train(problem.batch(), {}), std::invalid_argument);
      CHECK_THROWS_AS(backend->set_state({.weights = {1, 2}}), std::invalid_argument);
    });
  }
}

TEST_SUITE("long") {
  TEST_CASE("The tuned path matches the reference on 1,600 frames and 300 characters") {
    const Problem problem = random_problem({4, 128, 1, 30}, {1600, 1, 333}, {300, 0, 40});
    on_gpu([&] { check_step(problem, Precision::mixed, 0); });
  }

  TEST_CASE("The general path matches the reference on 1,600 frames and 300 characters") {
    const Problem problem = random_problem({4, 9, 1, 30}, {1600, 1, 333}, {300, 0, 40});
    on_gpu([&] { check_step(problem, Precision::float32, 0); });
  }

  TEST_CASE("Both paths match the reference on a batch of 33 lines, and at 256 units") {
    std::vector<std::int64_t> frames(33);
    for (int line = 0; line < 33; ++line) frames[line] = 2 + line * 5 % 7;
    on_gpu([&] {
      const Problem many = random_problem(narrow, frames, std::vector<std::int64_t>(33, 1));
      check_step(many, Precision::mixed, 0.1F);
      check_step(many, Precision::float32, 0.1F);
      check_step(random_problem({6, 256, 2, 9}, {7, 4}, {2, 2}), Precision::mixed, 0);
    });
  }
}

}  // namespace
}  // namespace headrace::ocr

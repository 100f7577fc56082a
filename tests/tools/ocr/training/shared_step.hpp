#pragma once

// The test that each back end passes as one of several ranks.

#include <doctest/doctest.h>

#include <memory>

#include "ocr/training/replica.hpp"
#include "tests/tools/ocr/problems.hpp"
#include "tests/tools/ocr/training/thread_ranks.hpp"

namespace headrace::ocr::reference {

/// The lines of the problem that are dealt to a rank.
inline Problem part_of(const Problem& whole, const Ranks& ranks) {
  const std::size_t lines = whole.frame_counts.size();
  Problem part;
  for (std::size_t line = ranks.index(); line < lines; line += ranks.count()) {
    const auto take = [&](const auto& from, auto& to) {
      const auto own = std::span(from).subspan(line * (from.size() / lines), from.size() / lines);
      to.insert(to.end(), own.begin(), own.end());
    };
    take(whole.frames, part.frames);
    take(whole.frame_counts, part.frame_counts);
    take(whole.labels, part.labels);
    take(whole.label_lengths, part.label_lengths);
  }
  return part;
}

using OpenBackend = std::function<std::unique_ptr<Backend>(const Architecture&)>;

struct StepOutcome {
  std::vector<float> gradient{};
  std::vector<float> weights{};
  Totals totals{};
};

/// Two steps, so that the second finds the first one's sum lying in the back end.
inline StepOutcome step_twice(const Problem& whole, const OpenBackend& open, Ranks& ranks) {
  const std::unique_ptr<Backend> backend = open(whole.architecture);
  backend->set_state({.weights = whole.weights});
  Replica replica(*backend, ranks);
  for (const std::uint64_t key : {1, 2}) {
    replica.train(part_of(whole, ranks).batch(), std::ssize(whole.frame_counts),
                  {.optimizer = Optimizer::momentum,
                   .learning_rate = 0.5F,
                   .clip_norm = 0.5F,
                   .dropout = 0.3F,
                   .dropout_key = key});
  }
  return {backend->gradient(), backend->state().weights, replica.take_totals()};
}

inline void check_shared_steps(const OpenBackend& open) {
  // The second line's label cannot fit.
  Problem problem = random_problem({.features = 5, .hidden = 6, .layers = 2, .classes = 7},
                                   {5, 1, 3, 4}, {2, 2, 1, 1});
  const auto compare = [&](int count) {
    CAPTURE(count);
    const StepOutcome alone = step_twice(problem, open, lone_rank());
    const auto all =
        on_ranks(count, [&](Ranks& ranks) { return step_twice(problem, open, ranks); });
    for (const StepOutcome& rank : all) {
      CHECK(rank.weights == all.front().weights);
      CHECK(worst_error(rank.weights, alone.weights) < 1e-6);
      CHECK(rank.totals.lines == 6);
      CHECK(rank.totals.infeasible_lines == 2);
      CHECK(rank.totals.skipped_updates == alone.totals.skipped_updates);
    }
    return std::pair(all.back(), alone);
  };
  for (const int count : {2, 5}) {
    const auto [last, alone] = compare(count);
    CHECK(worst_error(last.gradient, alone.gradient) < 1e-5);
    CHECK(last.totals.loss == doctest::Approx(alone.totals.loss));
    CHECK(worst_error(last.weights, problem.weights) > 0.01);
  }

  problem.frames[0] = NAN;  // It is the chief's, and the others skip the update too.
  const StepOutcome last = compare(3).first;
  CHECK(last.totals.skipped_updates == 2);
  CHECK(last.weights == problem.weights);
}

}  // namespace headrace::ocr::reference

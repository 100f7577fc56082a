// A run of row-changing ops: each thread takes some rows through all of them.

#include <algorithm>

#include "ops/rewrites/rules.hpp"
#include "ops/rows/add_step.hpp"
#include "ops/rows/step_runner.hpp"

namespace headrace {
namespace {

bool has_no_limit(const Dataset& dataset) {
  const Step* step = last_step(dataset);
  return step != nullptr && step->max_parallel_calls == 0;
}

std::unique_ptr<Iterator> open_fused_steps(int max_threads, std::vector<Scope> scopes,
                                           CursorReader& from) {
  std::ranges::reverse(scopes);
  const Scope first = scopes.front();
  const int threads = first.run->executor.threads();
  for (const Scope& scope : scopes) {
    scope.stage->most_threads = max_threads > 0 ? std::min(max_threads, threads) : threads;
  }
  return open_parallel_rows(
      first.node->input(), {.max_threads = max_threads, .may_deepen = true},
      [scopes = std::move(scopes)] { return std::make_unique<StepRunner>(scopes); }, first, from);
}

}  // namespace

std::optional<Dataset> fuse_steps(const Dataset& dataset) {
  const Step* last = last_step(dataset);
  if (last == nullptr) return {};
  std::vector<Dataset> steps{dataset};
  while (has_no_limit(steps.back()) && has_no_limit(Node::of(steps.back()).input())) {
    steps.push_back(simplified(Node::of(steps.back()).input()));
  }
  // Picking fields costs less than handing the row to another thread.
  if (std::ranges::all_of(steps, details_of_last_step<PicksFields>)) return {};
  const int max_threads = last->max_parallel_calls;
  return make_stage(std::move(steps), max_threads, std::bind_front(open_fused_steps, max_threads));
}

}  // namespace headrace

#include "ops/combine/weight_schedule.hpp"

#include <algorithm>

#include "ops/engine/cursors.hpp"

namespace headrace {

WeightSchedule::WeightSchedule(const Scope& scope, std::int64_t draw)
    : scope_(scope), mixture_(Random(scope.branches).child(scope.node->properties.salt).bits()) {
  const std::vector<std::int64_t> start = moment_of(draw);
  for (const EarlierWeights& earlier : scope.run->earlier_weights) {
    if (earlier.mixture != mixture_ || earlier.until <= start) continue;
    const bool is_usable =
        earlier.weights.size() == scope.node->inputs.size() &&
        std::ranges::all_of(earlier.weights, [](double one) { return one >= 0 && one < 1e300; });
    if (!is_usable) throw_position_misfit();
    const bool ends_in_this_pass = earlier.until == moment_of(earlier.until.back());
    periods_.push_back({ends_in_this_pass ? earlier.until.back() : INT64_MAX, earlier.weights});
  }
  periods_.push_back({INT64_MAX, scope.setting("weights").as_list_of<double>()});
  if (Rehearsal* rehearsal = scope.run->rehearsal)
    rehearsal->first_draws.try_emplace(mixture_, start);
  move_to(draw);
}

bool WeightSchedule::move_to(std::int64_t draw) {
  Rehearsal* rehearsal = scope_.run->rehearsal;
  if (rehearsal && rehearsal->saved_arguments.contains(scope_.node)) {
    rehearsal->reweighted[mixture_] = {mixture_, moment_of(draw), periods_.back().weights};
  }
  const std::size_t before = periods_.size();
  while (draw >= periods_.front().end) periods_.pop_front();
  return periods_.size() != before;
}

std::vector<std::int64_t> WeightSchedule::moment_of(std::int64_t draw) const {
  std::vector<std::int64_t> moment = scope_.passes;
  moment.push_back(draw);
  return moment;
}

}  // namespace headrace

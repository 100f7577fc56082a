#include "ops/plan/properties.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"

namespace headrace {

void Properties::merge(const Properties& input) {
  order = std::max(order, input.order);
  if (unrepeated_shuffle.empty()) unrepeated_shuffle = input.unrepeated_shuffle;
  is_shuffled_anew |= input.is_shuffled_anew;
  is_shuffled_freely |= input.is_shuffled_freely;
  count_is_drawn |= input.count_is_drawn;
  has_repeats |= input.has_repeats;
  unsteady.all |= input.unsteady.all;
  unsteady.names.insert(input.unsteady.names.begin(), input.unsteady.names.end());
  splits = std::max(splits, input.splits);
  is_batched |= input.is_batched;
  is_ragged |= input.is_ragged;
  has_steps |= input.has_steps;
  has_shuffled_steps |= input.has_shuffled_steps;
  can_fail |= input.can_fail;
  indices_may_shift |= input.indices_may_shift;
  salt += input.salt;
  changes_rows_at_random |= input.changes_rows_at_random;
  if (unreplayable_op.empty()) unreplayable_op = input.unreplayable_op;
  rows_replayed = std::min(rows_replayed + input.rows_replayed, largest_count);
  may_grow |= input.may_grow;
  if (!division.is_divided) division = input.division;
  depth = std::max(depth, input.depth + 1);
  op_count += input.op_count;
}

void Properties::apply(const Traits& traits, const std::string& name,
                       const std::string& description) {
  if (traits.trace) traits.trace(unsteady, places_vary());

  order = std::max(order, traits.order);
  if (traits.order != Order::fixed && !is_shuffled_anew) unrepeated_shuffle = description;
  is_shuffled_freely |= traits.is_random && traits.order == Order::drawn;
  is_shuffled_freely &= !traits.freezes_input;  // Two branches may read one cache.
  if (traits.freezes_input && order == Order::seeded) order = Order::fixed;
  if (traits.repeats || order == Order::fixed) unrepeated_shuffle.clear();
  is_shuffled_anew |= traits.is_random && traits.order != Order::fixed;
  is_shuffled_anew &= !traits.repeats && !traits.freezes_input;
  has_repeats |= traits.repeats && !is_constant;
  splits += traits.splits ? 1 : 0;
  is_batched = traits.gives_batches.value_or(is_batched);
  if (traits.gives_batches.has_value()) is_ragged = traits.gives_offsets;
  has_steps |= traits.gives_steps;
  has_shuffled_steps |= has_steps && traits.is_read_by_index;
  can_fail |= traits.can_fail;
  indices_may_shift =
      (indices_may_shift || (can_fail && traits.closes_gaps)) && !traits.freezes_input;

  salt += traits.is_random || traits.opens_datasets ? 1 : 0;
  changes_rows_at_random |= traits.is_random && traits.is_stateless;

  if (!traits.is_replayable) unreplayable_op = name;
  rows_replayed += traits.rows_replayed;
  may_grow &= traits.can_go_on;

  if (traits.division) {
    division = *traits.division;
  } else if (division.is_in_step() && !traits.keeps_ranks_in_step) {
    division.parted_by = description;
    division.global_batch = 0;
  }
}

}  // namespace headrace

#pragma once

// What is refused after ragged_batch(), since it would part values from their offsets.

#include <headrace/dataset.hpp>
#include <span>
#include <string>
#include <string_view>

#include "ops/plan/traits.hpp"

namespace headrace {

/// Throws Error, naming the op, if the input is ragged batches and one of `fields` may be values
/// that have offsets, or those offsets.
void demand_no_offsets(std::string_view op, const Dataset& input,
                       const FieldSet& fields = {.all = true});

/// Throws Error unless `kept` has both or neither of each such two among a ragged batch's `fields`.
void demand_whole_pairs(std::span<const std::string> fields, std::span<const std::string> kept);

}  // namespace headrace

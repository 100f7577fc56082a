#pragma once

#include <headrace/dataset.hpp>

#include "ops/episodes/step_cutter.hpp"

namespace headrace {

/// Throws Error if one of the steps' fields is the flat values of nested lists, and an op has
/// parted it from its row lengths. Its values would pass for steps.
void check_no_row_lengths_are_lost(const Dataset& episodes, const Cutting& cutting);

}  // namespace headrace

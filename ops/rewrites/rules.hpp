#pragma once

// Each rule looks at a dataset's last op and those just before it. It gives a plan with the same
// rows, errors and positions, or nothing if it does not apply.

#include <optional>
#include <vector>

#include "ops/engine/scope.hpp"

namespace headrace {

// These put other ops in the place of some.
std::optional<Dataset> decode_only_the_crop(const Dataset& dataset);

// These make one stage of some ops, which runs on all threads.
std::optional<Dataset> parse_into_batches(const Dataset& dataset);
std::optional<Dataset> normalize_into_batches(const Dataset& dataset);
std::optional<Dataset> stack_in_parallel(const Dataset& dataset);
std::optional<Dataset> fuse_steps(const Dataset& dataset);

/// The dataset after the first rule of either group that applies.
Dataset simplified(const Dataset& dataset);
Dataset parallelized(const Dataset& dataset);

/// A stage that stands for `ops`: an op, its input, and so on. It is opened with their scopes.
using OpenStage = std::function<std::unique_ptr<Iterator>(std::vector<Scope>, CursorReader&)>;
Dataset make_stage(std::vector<Dataset> ops, int max_threads, OpenStage open);

}  // namespace headrace

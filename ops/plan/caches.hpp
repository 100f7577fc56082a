#pragma once

#include <cstdint>
#include <map>

#include "ops/plan/node.hpp"

namespace headrace {

using CacheNumbers = std::map<const Node*, std::uint64_t>;

/// A cache holds one pass wherever it appears, so the draws before it cannot depend on the branch.
/// They depend on a number instead, which differs for caches that were first met in different
/// branches. This has those of all the plan's caches that come after a random op.
CacheNumbers number_caches(const Dataset& dataset);

}  // namespace headrace

#pragma once

#include <vector>

#include "ops/engine/scope.hpp"

namespace headrace {

/// The scope with which a zip opens each of its inputs, which says whether that one's rows have
/// partners. Throws Error if two inputs are shuffled with one seed, and still would not pair up.
std::vector<Scope> scopes_for_pairing(const Scope& zip);

}  // namespace headrace

#pragma once

#include <headrace/op.hpp>
#include <memory>

#include "ops/engine/scope.hpp"

namespace headrace {

/// Reads rows of an op that has Abilities::open_by_place, on all threads. `rows` is that op's
/// scope. The first field of `places` says which, and a second one is passed on with them.
std::unique_ptr<Iterator> read_by_place(const Scope& rows, const Dataset& places,
                                        const Scope& scope, CursorReader& from);

}  // namespace headrace

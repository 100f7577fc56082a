#pragma once

#include <functional>

#include "ops/plan/node.hpp"

namespace headrace {

/// The rows that `keep` takes. `filter` has the op's name, its arguments and any further traits.
Dataset add_filter(const Dataset& input, Definition filter,
                   std::function<bool(const Element&)> keep);

}  // namespace headrace

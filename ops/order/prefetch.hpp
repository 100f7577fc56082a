#pragma once

#include <headrace/dataset.hpp>

namespace headrace {

/// A prefetch that stays shallow, for each of what may be many open datasets.
Dataset with_background_reader(const Dataset& input);

}  // namespace headrace

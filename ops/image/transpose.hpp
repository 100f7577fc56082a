#pragma once

#include <cstddef>
#include <vector>

namespace headrace {

/// The details of transpose(): axis i of the result is axis `order[i]`.
struct Transposition {
  std::vector<std::size_t> order;
};

}  // namespace headrace

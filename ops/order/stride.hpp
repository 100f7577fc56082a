#pragma once

#include <cstdint>

namespace headrace {

/// The details of an op that keeps the rows first, first + step and so on, and at most `most`.
struct Stride {
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t most = INT64_MAX;
};

}  // namespace headrace

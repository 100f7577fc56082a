#pragma once

#include <cstdint>

#include "lib/core/stacker.hpp"
#include "ops/plan/node.hpp"

namespace headrace {

/// Which rows make each window, or each batch.
struct WindowShape {
  /// From a window's first row to its last.
  std::int64_t span() const { return (size - 1) * stride + 1; }

  std::int64_t count_in(std::int64_t rows) const {
    if (rows < 0) return rows;
    const std::int64_t starts = drop_remainder ? rows - span() + 1 : rows;
    return starts <= 0 ? 0 : (starts - 1) / shift + 1;
  }

  std::int64_t size;
  std::int64_t shift;
  std::int64_t stride;
  bool drop_remainder;
};

/// Random access to such windows. One with a bad row is bad as a whole.
OpenRandomAccess stacks_by_index(const WindowShape& shape, const Stacker& stacker);

}  // namespace headrace

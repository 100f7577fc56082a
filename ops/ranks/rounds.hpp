#pragma once

#include <cstdint>
#include <memory>

#include "ops/engine/random_access.hpp"
#include "ops/ranks/rank.hpp"

namespace headrace {

constexpr const char* shard_op = "shard_by_rank";

/// Rows are dealt in rounds: a global batch, or else one row for each rank.
struct Rounds {
  /// What the rank gets of a round that has so many rows.
  std::int64_t share(std::int64_t rows) const {
    if (rows == 0 || (rows < size && portion.remainder == Remainder::drop)) return 0;
    return portion.size(portion.remainder == Remainder::pad ? size : rows);
  }

  std::int64_t cardinality(std::int64_t rows) const {
    return rows < 0 ? rows : rows / size * share(size) + share(rows % size);
  }

  Portion portion;
  std::int64_t size;
};

/// Deals the rows of the op's input as they come.
std::unique_ptr<Iterator> deal_rows(const Rounds& rounds, const Scope& scope, CursorReader& from);

/// Deals their indices in just the same way, and reads only this rank's rows.
std::unique_ptr<Iterator> deal_indices(const Rounds& rounds, const Scope& scope,
                                       CursorReader& from);

/// The rank's rows by index: as they are dealt or, with `as_one_run`, as it takes a run of records.
std::unique_ptr<RandomAccess> rows_of_rank(const Rounds& rounds, bool as_one_run,
                                           const Scope& scope);

}  // namespace headrace

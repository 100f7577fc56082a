#pragma once

#include <functional>
#include <memory>

#include "lib/threads/read_ahead.hpp"
#include "ops/engine/row.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// Turns one row into its result, or throws. One thread at a time calls each instance.
class Transform {
 public:
  virtual ~Transform() = default;

  /// Is shown all the rows of a job, before apply() gets each in turn.
  virtual void prepare(std::span<Row> /*rows*/) {}

  /// `number` counts the input's rows and errors before this row, on all ranks. `row` may be
  /// ruined, and `result` holds stale values.
  virtual void apply(std::int64_t number, Row& row, Element& result) = 0;
};

using MakeTransform = std::function<std::unique_ptr<Transform>()>;

/// The rows of `input`, read ahead and, if there is a transform, changed on several threads.
std::unique_ptr<Iterator> open_parallel_rows(const Dataset& input, ReadAheadOptions options,
                                             MakeTransform make_transform, const Scope& scope,
                                             CursorReader& from);

}  // namespace headrace

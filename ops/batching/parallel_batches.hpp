#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ops/engine/row.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

/// Makes a batch of rows, with the work of any ops that are fused with the batching. One thread at
/// a time calls each instance.
class BatchMaker {
 public:
  virtual ~BatchMaker() = default;

  /// Returns false if a row is bad, and then leaves them as they were. A maker that can return
  /// false never ruins rows, since a bad one before them makes their batch void.
  virtual bool make(std::span<Row> rows, Element& batch) = 0;

  /// Throws the row's DataError, if it is bad.
  virtual void check(Row& /*row*/) {}
};

/// A `max_bytes` for a maker that mostly writes memory. Few threads cannot feed several large
/// copies at once, and those would only cool the cache.
inline std::int64_t copying_budget(const Scope& scope) {
  return (std::int64_t{4} << 20) * scope.run->executor.threads();
}

/// The serial part only takes each batch's rows in turn, and threads make whole batches of them.
/// `scopes` are those of the batching op and then of the ops before it that the maker stands for.
/// One of those may be an ignore_errors(). `max_bytes` lowers the run's budget for reading ahead.
std::unique_ptr<Iterator> open_parallel_batches(
    std::vector<Scope> scopes, std::function<std::unique_ptr<BatchMaker>()> make_maker,
    CursorReader& from, std::int64_t max_bytes = INT64_MAX);

}  // namespace headrace

#pragma once

// What the ops whose functions make datasets have in common.

#include <cstddef>
#include <span>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {

inline Traits traits_of_making_datasets(const Dataset& input, Trace trace) {
  return {.opens_datasets = true,
          .order = properties_of(input).order_by_values(),
          .trace = std::move(trace),
          .gives_batches = false,
          .holds_rows = true};
}

/// Reads rows of such a dataset, and checks them against the schema that was declared for `op`.
inline std::size_t read_conforming(RowInput& input, std::span<Row> out, const Node& op) {
  if (!op.schema.known()) return input.read(out);
  if (input.read(out.first(1)) == 0) return 0;
  as_op(op.name, [&] { conform(out.front().element(), op.schema); });
  return 1;
}

}  // namespace headrace

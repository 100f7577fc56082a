#pragma once

#include <cstdint>
#include <memory>

#include "ops/engine/row.hpp"
#include "ops/plan/node.hpp"

namespace headrace {

/// A source in memory, whose rows are indices until `rows` makes elements of them. The definition
/// must have their number as its cardinality.
Dataset indexed_source(Definition source, std::shared_ptr<const RowSource> rows);

/// The same for the rows of tensors.
Dataset slices_source(Definition source, std::shared_ptr<const Element> tensors);

}  // namespace headrace

#pragma once

#include <memory>

#include "ops/engine/node.hpp"

namespace headrace {

/// A source that reads `elements` in order. It fills in the op's cardinality and open function.
Dataset indexed_source(Op op, std::shared_ptr<const RandomAccess> elements,
                       std::function<std::vector<Content>()> contents = {});

/// The same for the rows of tensors in memory.
Dataset slices_source(Op op, Element tensors, std::function<std::vector<Content>()> contents = {});

}  // namespace headrace

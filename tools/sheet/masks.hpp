#pragma once

#include <headrace/element.hpp>

#include "sheet/entry.hpp"
#include "sheet/options.hpp"

namespace headrace::sheet {

/// Gives the entry's pictures their regions. A row may have one map of classes, one for each of its
/// frames, or a mask for each of its objects.
void add_masks(const Element& row, const Options& options, Entry& entry);

}  // namespace headrace::sheet

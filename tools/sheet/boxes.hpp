#pragma once

#include <headrace/element.hpp>

#include "sheet/entry.hpp"
#include "sheet/options.hpp"

namespace headrace::sheet {

/// Gives the entry the row's boxes, with their labels, but not the empty ones that pad a batch.
void add_boxes(const Element& row, const Options& options, Entry& entry);

}  // namespace headrace::sheet

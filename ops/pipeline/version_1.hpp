#pragma once

#include "ops/pipeline/position.hpp"

namespace headrace {

/// Checks a position of format version 1 against the dataset, and sets up a rehearsal to translate
/// its cursor while it is opened. The position must outlast that.
void prepare_version_1(const Dataset& dataset, Position& position, Rehearsal& rehearsal);

}  // namespace headrace

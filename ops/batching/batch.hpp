#pragma once

#include <cstdint>

#include "lib/core/stacker.hpp"
#include "ops/plan/arguments.hpp"

namespace headrace {

/// The details of batch(), padded_batch() and ragged_batch().
struct MakesBatches {
  Stacker stacker;
  std::int64_t size;
  bool drop_remainder;
};

void add_padding_arguments(const Padding& padding, Arguments& arguments);

}  // namespace headrace

#pragma once

#include <headrace/options.hpp>

#include "ops/plan/traits.hpp"

namespace headrace {

inline Order order_from(const ShuffleOptions& options) {
  if (!options.seed) return Order::drawn;
  return options.reshuffle_each_iteration ? Order::seeded : Order::fixed;
}

}  // namespace headrace

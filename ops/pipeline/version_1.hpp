#pragma once

// Positions of format version 1. Only the files of this name know their layout.

#include "ops/pipeline/position.hpp"

namespace headrace {

/// Checks a position of format version 1 against the dataset, and sets up a rehearsal to translate
/// its cursor while it is opened. The position must outlast that.
void prepare_version_1(const Dataset& dataset, Position& position, Rehearsal& rehearsal);

// Its parts

Fingerprint old_fingerprint(const Dataset& dataset);

/// Throws Error, with the reason, if the dataset's order has been fixed since.
void check_order_is_as_it_was(const Node& node, bool is_in_branch, const CacheNumbers& caches);

inline bool is_users_op(const Node& node) {
  return !node.arguments.empty() && node.arguments.front().name == user_arguments;
}

}  // namespace headrace

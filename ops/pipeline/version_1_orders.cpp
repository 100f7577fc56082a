// The orders that have been fixed since version 1, whose positions would resume to other rows.

#include <fmt/format.h>

#include <algorithm>

#include "ops/pipeline/version_1.hpp"

namespace headrace {
namespace {

[[noreturn]] void refuse_changed_order(const Node& node, std::string_view why) {
  refuse_position(
      fmt::format("the position is from Headrace 0.1, where {} gave another order: {}. "
                  "Start from the beginning, or finish this run with 0.1.",
                  node.description, why));
}

bool has_own_seed(const Node& node) {
  const auto seed = std::ranges::find(node.arguments, "seed", &Argument::name);
  return seed != node.arguments.end() && !seed->is_default;
}

/// Whether the pipeline's seed, or a dataset that cannot be seen yet, has a say in its rows.
bool may_draw_from_the_seed(const Node& node) {
  if (node.traits.opens_datasets || (node.traits.is_random && !has_own_seed(node))) return true;
  return std::ranges::any_of(node.inputs, may_draw_from_the_seed, Node::of);
}

}  // namespace

void check_order_is_as_it_was(const Node& node, bool is_in_branch, const CacheNumbers& caches) {
  if (has_own_seed(node) && (is_in_branch || node.properties.salt > 1)) {
    refuse_changed_order(node,
                         "a seed now gives one order wherever it stands, so pairs stay paired");
  }
  if (node.traits.splits && node.properties.splits > 1) {
    refuse_changed_order(node, "a split of a split is now independent of the first");
  }
  if (node.traits.freezes_input && may_draw_from_the_seed(node)) {
    const auto number = caches.find(&node);
    if (number == caches.end() || number->second != 0) {
      refuse_changed_order(node, "caches in different branches now hold different draws");
    }
  }
  const bool branches =
      node.inputs.size() > 1 || node.name == "zip" || node.name == "sample_from_datasets";
  for (const Dataset& input : node.inputs) {
    check_order_is_as_it_was(Node::of(input),
                             (is_in_branch && !node.traits.freezes_input) || branches, caches);
  }
}

}  // namespace headrace

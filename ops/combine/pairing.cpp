#include "ops/combine/pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace headrace {
namespace {

/// Whether a row's place in the dataset can mean anything to another dataset.
bool can_be_paired(const Dataset& dataset) {
  return !properties_of(dataset).is_shuffled_freely && !properties_of(dataset).is_constant;
}

/// For each op with a seed of its own, by its description and cardinality: the epochs that it sees.
using SeededOrders = std::map<std::pair<std::string, std::int64_t>, std::set<std::uint64_t>>;

void find_seeded_orders(const Node& node, Scope scope, SeededOrders& found) {
  if (node.properties.salt == 0) return;
  if (node.traits.order == Order::seeded) {
    found[{node.description, node.cardinality}].insert(scope.epochs);
  }
  if (node.traits.repeats) scope = scope.in_epoch(0);
  if (node.traits.freezes_input) scope = scope.frozen(0);
  for (const Dataset& input : node.inputs) find_seeded_orders(Node::of(input), scope, found);
}

void check_one_seed_gives_one_order(const Scope& zip) {
  SeededOrders earlier;
  for (const Dataset& input : zip.node->inputs) {
    SeededOrders ours;
    if (can_be_paired(input)) find_seeded_orders(Node::of(input), zip, ours);
    for (const auto& [op, epochs] : ours) {
      if (earlier.try_emplace(op, epochs).first->second == epochs) continue;
      throw Error("zip", fmt::format("two inputs have {}, but only one has a repeat() or cache() "
                                     "after it, so their orders differ. To pair their rows, zip "
                                     "first. If they are unrelated, give them different seeds.",
                                     op.first));
    }
  }
}

}  // namespace

std::vector<Scope> scopes_for_pairing(const Scope& zip) {
  check_one_seed_gives_one_order(zip);
  const bool has_pairs = std::ranges::count_if(zip.node->inputs, can_be_paired) > 1;
  std::vector<Scope> scopes;
  scopes.reserve(zip.node->inputs.size());
  for (const Dataset& input : zip.node->inputs) {
    scopes.emplace_back(zip).demands.is_paired |= has_pairs && can_be_paired(input);
  }
  return scopes;
}

}  // namespace headrace

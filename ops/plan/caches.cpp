#include "ops/plan/caches.hpp"

#include <optional>

namespace headrace {
namespace {

struct CacheCounter {
  void visit(const Node& top) {
    std::optional<std::uint64_t> number;
    const Node* node = &top;
    for (; node->inputs.size() == 1; node = &Node::of(node->input())) {
      if (!node->traits.freezes_input || node->properties.salt == 0) continue;
      if (numbers.contains(node)) return;
      if (!number) number = branches_with_caches++;
      numbers[node] = *number;
    }
    for (const Dataset& input : node->inputs) visit(Node::of(input));
  }

  CacheNumbers numbers{};
  std::uint64_t branches_with_caches = 0;
};

}  // namespace

CacheNumbers number_caches(const Dataset& dataset) {
  CacheCounter counter;
  counter.visit(Node::of(dataset));
  return counter.numbers;
}

}  // namespace headrace

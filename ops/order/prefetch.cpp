#include "ops/order/prefetch.hpp"

#include "lib/base/checks.hpp"
#include "ops/engine/parallel_rows.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"

namespace headrace {
namespace {

Dataset add_prefetch(const Dataset& input, const ReadAheadOptions& options) {
  const auto open = [options](const Scope& scope, CursorReader& from) {
    if (scope.run->rehearsal) return pass_on(scope.node->input(), scope, from);
    return open_parallel_rows(scope.node->input(), options, nullptr, scope, from);
  };
  Argument size{"buffer_size", options.max_items, Role::tuning};
  size.is_default = !options.max_items;
  return Node::make({.name = "prefetch",
                     .arguments = {size},
                     .inputs = {input},
                     .schema = input.schema(),
                     .cardinality = input.cardinality(),
                     .traits = {.is_stateless = true,
                                .changes_nothing = true,
                                .errors_keep_places = true,
                                .can_go_on = true,
                                .keeps_ranks_in_step = true},
                     .open = open,
                     .open_random_access = reindexes(std::identity(), std::identity())});
}

}  // namespace

Dataset with_background_reader(const Dataset& input) { return add_prefetch(input, {}); }

Dataset Dataset::prefetch() const { return add_prefetch(*this, {.may_deepen = true}); }

Dataset Dataset::prefetch(std::int64_t buffer_size) const {
  check_argument("prefetch", "buffer_size", buffer_size, 1);
  return add_prefetch(*this, {.max_items = buffer_size});
}

}  // namespace headrace

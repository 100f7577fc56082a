#include "ops/ranks/rank.hpp"

#include <fmt/format.h>

#include <array>

#include "lib/base/checks.hpp"
#include "lib/threads/launcher.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {

Rank Rank::from_environment() {
  const Launch launch = find_launch();
  return {launch.index, launch.world_size};
}

std::int64_t Rank::share_of(std::int64_t rows, Remainder remainder) const {
  check_rank("share_of", *this);
  check_argument("share_of", "rows", rows, 0, INT64_MAX);
  const std::int64_t left_over = remainder == Remainder::drop ? 0 : rows % world_size;
  const std::int64_t turn = remainder == Remainder::pad ? 0 : index;
  return rows / world_size + (turn < left_over ? 1 : 0);
}

void check_rank(std::string_view op, const Rank& rank) {
  check_argument(op, "world_size", rank.world_size, 1, largest_world);
  check_argument(op, "the rank's index", rank.index, 0, rank.world_size - 1);
}

Portion::Run Portion::run_of(std::int64_t rows) const {
  const std::int64_t each = rows / rank.world_size;
  const std::int64_t extra = remainder == Remainder::drop ? 0 : rows % rank.world_size;
  return {.first = rank.index * each + std::min(rank.index, extra),
          .size = each + (rank.index < extra ? 1 : 0)};
}

Dataset Portion::make_op(Definition op) const {
  constexpr std::array names{"drop", "pad", "keep"};
  op.arguments.insert(
      op.arguments.begin(),
      {{"rank", Word{fmt::format("rank {} of {}", rank.index, rank.world_size)}, Role::per_rank},
       {"remainder", Word{names.at(static_cast<std::size_t>(remainder))}}});
  op.traits.divides_among_ranks = true;
  op.traits.trace = [pads = remainder == Remainder::pad](FieldSet& unsteady, bool /*places_vary*/) {
    if (pads) unsteady.names.insert(padding_field);
  };
  return Node::make(std::move(op));
}

Schema Portion::with_padding_field(const Schema& schema, const Shape& shape) const {
  if (remainder != Remainder::pad || !schema.known()) return schema;
  std::vector<Field> fields = schema.fields();
  fields.push_back({padding_field, DType::boolean, shape});
  return Schema(std::move(fields));
}

Scope Portion::scope_of_input(Scope scope) const {
  if (rank.world_size == 1) return scope;
  scope.demands.is_sharded = true;
  if (scope.node->properties.changes_rows_at_random && !scope.run->seed_was_given) {
    throw Error(scope.node->name,
                "a random op comes before this, and without a seed each rank would divide other "
                "rows. Give them all the same seed.");
  }
  return scope;
}

}  // namespace headrace

#include <fmt/format.h>

#include <headrace/sources.hpp>

#include "lib/base/checks.hpp"
#include "lib/threads/lazy.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/late_decoding.hpp"
#include "ops/ranks/deal_mixture.hpp"
#include "ops/ranks/rounds.hpp"
#include "ops/sources/records_by_index.hpp"

namespace headrace {
namespace {

constexpr std::int64_t largest_global_batch = std::int64_t{1} << 30;

Dataset own_run_of(const Node& records, const Portion& portion) {
  const RecordRuns runs(records);
  const auto [first, size] = portion.run_of(runs.count());
  const Dataset own = runs.cut(first, size);
  if (portion.remainder != Remainder::pad) return own;
  const auto marked = [](const Dataset& rows, bool is_padding) {
    return zip({rows, from_tensors({{padding_field, is_padding}}).repeat()});
  };
  const Dataset padding = runs.cut(0, portion.size(runs.count()) - size);
  return marked(own, false).concatenate(marked(padding, true));
}

/// The records are counted once, for all passes and pipelines.
OpenIterator opens_own_run(const Portion& portion) {
  return
      [portion, run = std::make_shared<Lazy<Dataset>>()](const Scope& scope, CursorReader& from) {
        const auto find = [&] { return own_run_of(Node::of(scope.node->input()), portion); };
        return pass_on(run->get([&] { return as_op("tfrecord", find); }), scope, from);
      };
}

Rounds plan_rounds(const Portion& portion, std::optional<std::int64_t> global_batch) {
  const std::int64_t ranks = portion.rank.world_size;
  if (!global_batch) return {portion, ranks};
  check_argument(shard_op, "global_batch_size", *global_batch, ranks, largest_global_batch);
  if (portion.remainder == Remainder::drop && *global_batch % ranks != 0) {
    throw Error(shard_op,
                fmt::format("{} ranks cannot share a global batch of {} evenly, and every "
                            "step would drop rows. Pad or keep the remainder.",
                            ranks, *global_batch));
  }
  return {portion, *global_batch};
}

}  // namespace

Dataset Dataset::shard_by_rank(const Rank& rank, Remainder remainder,
                               const ShardByRankOptions& options) const {
  if (const auto* late = LateDecoding::of(*this))
    return late->after(late->encoded.shard_by_rank(rank, remainder, options));
  const auto shard = [&](const Dataset& rows) {
    return rows.shard_by_rank(rank, remainder, options);
  };
  if (const std::optional<Dataset> dealt = deal_mixture(*this, shard)) return *dealt;
  check_rank(shard_op, rank);
  const Portion portion{rank, remainder};
  const std::optional<std::int64_t> global_batch = options.global_batch_size;
  const Rounds rounds = plan_rounds(portion, global_batch);
  const bool deals_indices = node_->traits.is_read_by_index ||
                             (node_->properties.has_shuffled_steps && node_->sequential_op.empty());
  const bool takes_a_run = node_->details_if<FileSource>() && node_->open_random_access &&
                           !global_batch && rank.world_size > 1;

  Division division{.is_divided = true,
                    .rank = rank,
                    .is_even = remainder != Remainder::keep,
                    .global_batch = global_batch.value_or(0),
                    .share = rounds.share(rounds.size)};
  if (takes_a_run) division.parted_by = "shard_by_rank() of files with no global_shuffle()";
  Definition op{.name = shard_op,
                .arguments = {option("global_batch_size", global_batch)},
                .inputs = {*this},
                .schema = as_op(shard_op, [&] { return portion.with_padding_field(schema()); }),
                .cardinality = rounds.cardinality(cardinality()),
                .traits = {.errors_keep_places = deals_indices || takes_a_run,
                           .max_threads = deals_indices || takes_a_run ? 0 : 1,
                           .holds_rows = true,
                           .can_go_on = deals_indices && remainder == Remainder::drop,
                           .division = std::move(division),
                           .hides_inputs = deals_indices || takes_a_run}};
  op.open = takes_a_run ? opens_own_run(portion)
                        : std::bind_front(deals_indices ? deal_indices : deal_rows, rounds);
  if (!takes_a_run || !node_->traits.is_random) {
    op.open_random_access = std::bind_front(rows_of_rank, rounds, takes_a_run);
  }
  return portion.make_op(std::move(op));
}

}  // namespace headrace

#include "lib/base/checks.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/stride.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

Scope being_sharded(Scope scope, std::int64_t shards) {
  if (shards == 1) return scope;
  scope.demands.is_sharded = true;
  const Properties& rows = scope.node->properties;
  if (rows.order == Order::drawn && rows.changes_rows_at_random && !scope.run->seed_was_given) {
    throw Error("shard",
                "chance decides which rows come before this, and without a seed each process would "
                "shard other rows. Give them all the same seed, or shard first.");
  }
  return scope;
}

class ShardIterator final : public RowIterator {
 public:
  ShardIterator(const Dataset& input, std::int64_t shards, std::int64_t index, const Scope& scope,
                CursorReader& from)
      : scope_(scope),
        shards_(shards),
        index_(index),
        owner_(from.read(shards - 1)),
        input_(input, being_sharded(scope, shards), from) {}

  std::size_t read(std::span<Row> out) override {
    std::size_t kept = 0;
    for (std::size_t found = 0; kept == 0 && (found = read_input(out)) > 0;) {
      for (Row& row : out.first(found)) {
        if (owner_ == index_) swap(out[kept++], row);
        if (++owner_ == shards_) owner_ = 0;
      }
    }
    return kept;
  }

  void save(Cursor& to) const override {
    to.write(owner_);
    input_.save(to);
  }

 private:
  std::size_t read_input(std::span<Row> out) {
    while (true) {
      try {
        return input_.read(out);
      } catch (const DataError& error) {
        pass_on_our_part_of(error);
      }
    }
  }

  /// In a catch block. Bad rows that keep their places are their own shards' to report.
  void pass_on_our_part_of(const DataError& error) {
    const std::int64_t places = places_taken_by(error, scope_);
    const std::int64_t before_ours = (index_ - owner_ + shards_) % shards_;
    const std::int64_t ours = places > before_ours ? 1 + (places - before_ours - 1) / shards_ : 0;
    owner_ = (owner_ + places) % shards_;
    if (ours == places || !error.loss().is_exact) throw;
    if (ours == 0) return;
    std::throw_with_nested(
        DataError(error.op(), error.reason(), error.origin(), {.records = ours}));
  }

  const Scope& scope_;
  std::int64_t shards_;
  std::int64_t index_;
  std::int64_t owner_;  // The shard that the next row is for.
  RowInput input_;
};

}  // namespace

Dataset Dataset::shard(std::int64_t num_shards, std::int64_t index) const {
  if (const auto* late = LateDecoding::of(*this))
    return late->after(late->encoded.shard(num_shards, index));
  check_argument("shard", "num_shards", num_shards, 1);
  check_argument("shard", "index", index, 0, num_shards - 1);
  const auto count_of = [=](std::int64_t rows) {
    return rows < 0 ? rows : rows / num_shards + (index < rows % num_shards ? 1 : 0);
  };
  const auto index_of = [=](std::int64_t ours) { return ours * num_shards + index; };
  const auto by_index = [num_shards, open = reindexes(count_of, index_of)](const Scope& scope) {
    return open(being_sharded(scope, num_shards));
  };
  return Node::make({.name = "shard",
                     .arguments = {{"num_shards", num_shards}, {"index", index}},
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = count_of(cardinality()),
                     .traits = {.shards = num_shards > 1, .can_go_on = true},
                     .open = opens<ShardIterator>(*this, num_shards, index),
                     .open_random_access = by_index,
                     .details = Stride{.first = index, .step = num_shards}});
}

}  // namespace headrace

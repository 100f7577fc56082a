#include "lib/base/permutation.hpp"
#include "ops/engine/index_reader.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/shuffle.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

class GlobalShuffleIterator final : public RowIterator {
 public:
  GlobalShuffleIterator(const Scope& scope, CursorReader& from)
      : rows_(scope.node->open_random_access(scope), from.read(), scope) {}

  std::size_t read(std::span<Row> out) override { return rows_.read(out); }

  void save(Cursor& to) const override { to.write(rows_.next_index()); }

 private:
  IndexReader rows_;
};

}  // namespace

Dataset Dataset::global_shuffle(const ShuffleOptions& options) const {
  if (const auto* late = LateDecoding::of(*this))
    return late->after(late->encoded.global_shuffle(options));
  check_has_random_access(*this, "global_shuffle");
  if (cardinality() == infinite) {
    throw Error("global_shuffle", "the input is endless. Put global_shuffle() before repeat().");
  }
  const auto permuted = [options](const Scope& scope) {
    const Random random = scope.random_for_order(options);
    auto input = open_random_access(scope.node->input(), scope);
    const std::int64_t count = input->count();
    return std::make_unique<Reindexed<Permutation>>(std::move(input), count,
                                                    Permutation(count, random));
  };
  return Node::make(
      {.name = "global_shuffle",
       .arguments = {option("seed", options.seed),
                     option("reshuffle_each_iteration", options.reshuffle_each_iteration, true)},
       .inputs = {*this},
       .schema = schema(),
       .cardinality = cardinality(),
       .traits = {.is_random = true,
                  .order = order_from(options),
                  .errors_keep_places = true,
                  .max_threads = 0,
                  .needs_whole_input = true,
                  .is_read_by_index = true,
                  .hides_inputs = true},
       .open = opens<GlobalShuffleIterator>(),
       .open_random_access = permuted});
}

}  // namespace headrace

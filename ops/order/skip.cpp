#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/stride.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

/// A plain shuffle is refused when the op is added. Other chance is refused here, when a run
/// starts, which leaves a run that is already under way to finish.
Scope being_skipped(Scope scope, std::int64_t count) {
  if (count > 0 && !scope.run->is_resumed) check_can_skip(properties_of(scope.node->input()));
  scope.demands.is_skipped |= count > 0;
  return scope;
}

class SkipIterator final : public RowIterator {
 public:
  SkipIterator(const Dataset& input, std::int64_t count, const Scope& scope, CursorReader& from)
      : scope_(scope),
        count_(count),
        skipped_(from.read(std::max<std::int64_t>(count, 0))),
        input_(input, being_skipped(scope, count), from) {}

  std::size_t read(std::span<Row> out) override {
    while (skipped_ < count_) {
      if (!drop(out.first(std::min<std::size_t>(out.size(), count_ - skipped_)))) return 0;
    }
    return count_ == -1 ? 0 : input_.read(out);
  }

  void save(Cursor& to) const override {
    to.write(skipped_);
    input_.save(to);
  }

 private:
  bool drop(std::span<Row> room) try {
    const std::size_t found = input_.read(room);
    skipped_ += static_cast<std::int64_t>(found);
    return found > 0;
  } catch (const DataError& error) {
    skipped_ += std::min(places_taken_by(error, scope_), count_ - skipped_);
    throw;
  }

  const Scope& scope_;
  std::int64_t count_;
  std::int64_t skipped_;
  RowInput input_;
};

std::int64_t cardinality_left(std::int64_t rows, std::int64_t count) {
  if (count == -1) return 0;
  return rows < 0 ? rows : std::max<std::int64_t>(rows - count, 0);
}

}  // namespace

Dataset Dataset::skip(std::int64_t count) const {
  if (const auto* late = LateDecoding::of(*this)) return late->after(late->encoded.skip(count));
  check_argument("skip", "count", count, -1, INT64_MAX);
  if (count > 0 && node_->properties.is_shuffled_anew) check_can_skip(node_->properties);
  const auto count_of = [count](std::int64_t rows) { return cardinality_left(rows, count); };
  const auto index_of = [count](std::int64_t index) { return index + count; };
  const auto by_index = [count, open = reindexes(count_of, index_of)](const Scope& scope) {
    return open(being_skipped(scope, count));
  };
  return Node::make(
      {.name = "skip",
       .arguments = {{"count", count}},
       .inputs = {*this},
       .schema = schema(),
       .cardinality = count_of(cardinality()),
       .traits = {.can_go_on = true,
                  .keeps_ranks_in_step = node_->properties.division.shares_positions()},
       .open = opens<SkipIterator>(*this, count),
       .open_random_access = node_->properties.indices_may_shift ? OpenRandomAccess() : by_index,
       .details = Stride{.first = count == -1 ? INT64_MAX : count}});
}

}  // namespace headrace

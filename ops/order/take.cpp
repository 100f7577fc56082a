#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/order/stride.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

std::int64_t at_most(std::int64_t count) { return count == -1 ? INT64_MAX : count; }

class TakeIterator final : public RowIterator {
 public:
  TakeIterator(const Dataset& input, const Scope& scope, CursorReader& from)
      : scope_(scope),
        count_(at_most(scope.setting("count").as<std::int64_t>())),
        taken_(from.read(count_)),
        input_(input, scope, from) {}

  std::size_t read(std::span<Row> out) override try {
    if (taken_ == count_) return 0;
    const std::size_t found =
        input_.read(out.first(std::min<std::size_t>(out.size(), count_ - taken_)));
    taken_ += static_cast<std::int64_t>(found);
    return found;
  } catch (const DataError& error) {
    taken_ += std::min(places_taken_by(error, scope_), count_ - taken_);
    throw;
  }

  void save(Cursor& to) const override {
    to.write(taken_);
    input_.save(to);
  }

 private:
  const Scope& scope_;
  std::int64_t count_;
  std::int64_t taken_;
  RowInput input_;
};

std::int64_t cardinality_taken(std::int64_t rows, std::int64_t count) {
  if (count == -1 || (rows == Dataset::unknown && count > 0)) return rows;
  return rows < 0 ? count : std::min(rows, count);
}

}  // namespace

Dataset Dataset::take(std::int64_t count) const {
  if (const auto* late = LateDecoding::of(*this)) return late->after(late->encoded.take(count));
  check_argument("take", "count", count, -1, INT64_MAX);
  const auto count_of = [count](std::int64_t rows) { return cardinality_taken(rows, count); };
  return Node::make(
      {.name = "take",
       .arguments = {{"count", count, Role::extent}},
       .inputs = {*this},
       .schema = schema(),
       .cardinality = count_of(cardinality()),
       .traits = {.endless_inputs_needed = count == -1 ? 1 : 0,
                  .can_go_on = true,
                  .keeps_ranks_in_step = node_->properties.division.shares_positions()},
       .open = opens<TakeIterator>(*this),
       .open_random_access = reindexes(count_of, std::identity()),
       .details = Stride{.most = count == -1 ? INT64_MAX : count}});
}

}  // namespace headrace

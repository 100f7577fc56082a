#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

[[noreturn]] void throw_nothing_to_repeat() {
  throw Error("repeat", "the input has no rows, so repeating it for ever would never give one.");
}

class RepeatIterator final : public Iterator {
 public:
  RepeatIterator(const Dataset& input, std::int64_t count, const Context& context,
                 CursorReader& from)
      : dataset_(input),
        count_(count),
        scope_(Scope::of(context)),
        epoch_(count == -1 ? from.read() : from.read(std::max<std::int64_t>(count - 1, 0))),
        empty_epochs_(from.read()),
        epoch_has_rows_(from.read(1) == 1),
        input_(input, scope_.in_epoch(epoch_), from) {}

  bool next(Element& out) override {
    if (count_ == 0) return false;
    while (!input_.next(out)) {
      if (epoch_ + 1 == count_) return false;
      start_epoch();
    }
    epoch_has_rows_ = true;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(epoch_);
    to.write(empty_epochs_);
    to.write(epoch_has_rows_ ? 1 : 0);
    input_.save(to);
  }

 private:
  void start_epoch() {
    empty_epochs_ = epoch_has_rows_ ? 0 : empty_epochs_ + 1;
    // One empty pass proves nothing if chance has a say in it.
    const std::int64_t patience = Node::of(dataset_).salt > 0 ? 100 : 1;
    if (count_ == -1 && empty_epochs_ >= patience) throw_nothing_to_repeat();
    CursorReader start;
    input_ = Input(dataset_, scope_.in_epoch(epoch_ + 1), start);
    ++epoch_;
    epoch_has_rows_ = false;
  }

  Dataset dataset_;
  std::int64_t count_;
  const Scope& scope_;
  std::int64_t epoch_;
  std::int64_t empty_epochs_;
  bool epoch_has_rows_;
  Input input_;
};

class RepeatedRows final : public RowsByPlace {
 public:
  RepeatedRows(const Scope& scope, std::int64_t count)
      : input_(Node::of(scope.node->op.inputs.front())), scope_(scope), rows_(open_epoch(0)) {
    const std::int64_t each = rows_->count();
    if (count == -1 && each == 0) throw_nothing_to_repeat();
    const bool is_endless = count == -1 || (each > 0 && count > largest_count / each);
    count_ = is_endless ? largest_count : each * count;
  }

  std::int64_t count() const override { return count_; }

  void read(std::int64_t place, Element& out) override {
    const std::int64_t within = enter_epoch_of(place);
    rows_->read(within, out);
  }

  bool is_remote() const override { return rows_->is_remote(); }

  PendingRow begin_read(std::int64_t place) override {
    const std::int64_t within = enter_epoch_of(place);
    return rows_->begin_read(within);
  }

 private:
  /// Returns the place within that epoch.
  std::int64_t enter_epoch_of(std::int64_t place) {
    const std::int64_t epoch = place / rows_->count();
    if (epoch != epoch_) rows_ = open_epoch(epoch);
    epoch_ = epoch;
    return place % rows_->count();
  }

  std::unique_ptr<RowsByPlace> open_epoch(std::int64_t epoch) const {
    return input_.abilities.open_by_place(scope_.in_epoch(epoch).enter(input_));
  }

  const Node& input_;
  Scope scope_;
  std::unique_ptr<RowsByPlace> rows_;
  std::int64_t epoch_ = 0;
  std::int64_t count_;
};

std::int64_t cardinality_repeated(std::int64_t rows, std::int64_t count) {
  if (rows == 0 || count == 0) return 0;
  if (count == -1) return Dataset::infinite;
  if (rows < 0) return rows;
  return rows > INT64_MAX / count ? Dataset::unknown : rows * count;
}

}  // namespace

Dataset Dataset::repeat(std::int64_t count) const {
  check_argument("repeat", "count", count, -1, INT64_MAX);
  const Node& input = Node::of(*this);
  Abilities abilities{.keeps_ranks_in_step = input.division.is_even};
  if (input.abilities.open_by_place) {
    abilities.open_by_place = [count](const Scope& scope) {
      return std::make_unique<RepeatedRows>(scope, count);
    };
  }
  return Node::make({.name = "repeat",
                     .arguments = count == -1 ? "" : std::to_string(count),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality_repeated(cardinality(), count),
                     .open = opens<RepeatIterator>(*this, count)},
                    std::move(abilities));
}

}  // namespace headrace

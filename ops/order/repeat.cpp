#include <algorithm>
#include <array>
#include <mutex>

#include "lib/base/checks.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

[[noreturn]] void throw_nothing_to_repeat() {
  throw Error("repeat", "the input has no rows, so repeating it for ever would never give one.");
}

std::int64_t passes_in(const Scope& scope) { return scope.setting("count").as<std::int64_t>(); }

class RepeatIterator final : public RowIterator {
 public:
  RepeatIterator(const Dataset& input, const Scope& scope, CursorReader& from)
      : dataset_(input),
        count_(passes_in(scope)),
        scope_(scope),
        epoch_(count_ == -1 ? from.read() : from.read(std::max<std::int64_t>(count_ - 1, 0))),
        empty_epochs_(from.read()),
        epoch_has_rows_(from.read(1) == 1),
        input_(std::make_unique<RowInput>(input, scope_.in_epoch(epoch_), from)) {
    if (epoch_ > 0) scope.note_end_of(Node::of(input));
  }

  std::size_t read(std::span<Row> out) override {
    if (count_ == 0) return 0;
    std::size_t found = 0;
    while ((found = input_->read(out)) == 0) {
      if (epoch_ + 1 == count_) return 0;
      start_epoch();
    }
    epoch_has_rows_ = true;
    return found;
  }

  void save(Cursor& to) const override {
    to.write(epoch_);
    to.write(empty_epochs_);
    to.write(epoch_has_rows_ ? 1 : 0);
    input_->save(to);
  }

 private:
  void start_epoch() {
    empty_epochs_ = epoch_has_rows_ ? 0 : empty_epochs_ + 1;
    // One empty pass proves nothing if chance has a say in it.
    const std::int64_t patience = properties_of(dataset_).salt > 0 ? 100 : 1;
    if (count_ == -1 && empty_epochs_ >= patience) throw_nothing_to_repeat();
    CursorReader start;
    input_ = std::make_unique<RowInput>(dataset_, scope_.in_epoch(epoch_ + 1), start);
    ++epoch_;
    epoch_has_rows_ = false;
  }

  const Dataset& dataset_;
  std::int64_t count_;
  const Scope& scope_;
  std::int64_t epoch_;
  std::int64_t empty_epochs_;
  bool epoch_has_rows_;
  std::unique_ptr<RowInput> input_;
};

class RepeatedRows final : public RandomAccess {
 public:
  explicit RepeatedRows(const Scope& scope) : scope_(scope), each_(epoch(0)->count()) {
    const std::int64_t passes = passes_in(scope);
    if (passes == -1 && each_ == 0) throw_nothing_to_repeat();
    const bool is_endless = passes == -1 || (each_ > 0 && passes > largest_count / each_);
    count_ = is_endless ? largest_count : each_ * passes;
  }

  std::int64_t count() const override { return count_; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    read_from_parts(
        indices, out,
        [this](std::int64_t index) { return IndexInPart{index / each_, index % each_}; },
        [this](std::int64_t number) { return epoch(number); });
  }

 private:
  /// Reading in order needs two at a time, where they meet.
  std::shared_ptr<const RandomAccess> epoch(std::int64_t number) const {
    const std::lock_guard lock(mutex_);
    auto& [open_number, rows] = open_epochs_.at(number % 2);
    if (!rows || open_number != number) {
      rows = open_random_access(scope_.node->input(), scope_.in_epoch(number));
      open_number = number;
    }
    return rows;
  }

  const Scope scope_;
  mutable std::mutex mutex_;
  mutable std::array<std::pair<std::int64_t, std::shared_ptr<const RandomAccess>>, 2> open_epochs_;
  std::int64_t each_;
  std::int64_t count_ = 0;
};

std::int64_t cardinality_repeated(std::int64_t rows, std::int64_t count) {
  if (rows == 0 || count == 0) return 0;
  if (count == -1) return Dataset::infinite;
  if (rows < 0) return rows;
  return rows > INT64_MAX / count ? Dataset::unknown : rows * count;
}

}  // namespace

Dataset Dataset::repeat(std::int64_t count) const {
  if (const auto* late = LateDecoding::of(*this)) return late->after(late->encoded.repeat(count));
  check_argument("repeat", "count", count, -1, INT64_MAX);
  Argument passes{"count", count, Role::extent};
  passes.is_default = count == -1;
  return Node::make({.name = "repeat",
                     .arguments = {passes},
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality_repeated(cardinality(), count),
                     .traits = {.repeats = true,
                                .errors_keep_places = true,
                                .is_read_by_index = node_->traits.is_read_by_index,
                                .keeps_ranks_in_step = node_->properties.division.is_even},
                     .open = opens<RepeatIterator>(*this),
                     .open_random_access = opens_by_index<RepeatedRows>()});
}

}  // namespace headrace

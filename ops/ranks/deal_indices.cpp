#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/index_reader.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/ranks/rounds.hpp"

namespace headrace {
namespace {

/// One rank's rows of an input, from the round that starts at `first` on.
class RowsOfRank final : public RandomAccess {
 public:
  RowsOfRank(const Rounds& rounds, bool as_one_run, std::int64_t first, const Scope& scope)
      : rounds_(rounds),
        as_one_run_(as_one_run),
        first_(first),
        input_(open_random_access(scope.node->input(), rounds.portion.scope_of_input(scope))) {}

  std::int64_t count() const override {
    return rounds_.cardinality(std::max<std::int64_t>(rows_left(), 0));
  }

  /// Of all ranks together. It is negative after a last round that was short.
  std::int64_t rows_left() const { return input_->count() - first_; }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    std::vector<std::int64_t> theirs(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i) theirs[i] = find(indices[i]).index;
    input_->read(theirs, out);
    if (rounds_.portion.remainder != Remainder::pad) return;
    ExtraField mark(padding_field, ExtraField::last);
    Element row;
    change_good_rows(out, [&](std::size_t i) {
      out[i].move_to(row);
      as_op(shard_op, [&] {
        mark.add(row, out[i].blank()).reset<bool>({})[0] = find(indices[i]).is_padding;
      });
    });
  }

 private:
  struct Source {
    std::int64_t index;
    bool is_padding;
  };

  Source find(std::int64_t ours) const {
    return as_one_run_ ? find_in_run(ours) : find_dealt(ours);
  }

  Source find_in_run(std::int64_t ours) const {
    const Portion::Run run = rounds_.portion.run_of(input_->count());
    return ours < run.size ? Source{run.first + ours, false} : Source{ours - run.size, true};
  }

  /// Padding repeats the rank's last row of the round or, if it has none, the round's.
  Source find_dealt(std::int64_t ours) const {
    const Rank& rank = rounds_.portion.rank;
    const std::int64_t start = first_ + ours / share_ * rounds_.size;
    const std::int64_t rows = std::min(rounds_.size, input_->count() - start);
    const std::int64_t within = rank.index + ours % share_ * rank.world_size;
    if (within < rows) return {start + within, false};
    const std::int64_t last = rows - 1;
    return {start + last - (last < rank.index ? 0 : (last - rank.index) % rank.world_size), true};
  }

  Rounds rounds_;
  std::int64_t share_ = rounds_.share(rounds_.size);
  bool as_one_run_;
  std::int64_t first_;
  std::unique_ptr<RandomAccess> input_;
};

/// Its position is that of dealing rows: how far into which round it has come.
class DealtIndexIterator final : public RowIterator {
 public:
  DealtIndexIterator(const Rounds& rounds, const Scope& scope, CursorReader& from)
      : size_(rounds.size), share_(rounds.share(size_)) {
    const std::int64_t given = from.read(share_ - 1);
    first_ = from.read();
    auto rows = std::make_unique<RowsOfRank>(rounds, false, first_, scope);
    if (rows->rows_left() < (given > 0 ? size_ : 0)) scope.note_end_of(*scope.node);
    count_ = rows->count();
    has_short_round_ = rows->rows_left() > 0 && rounds.share(rows->rows_left() % size_) > 0;
    reader_.emplace(std::move(rows), given, scope);
  }

  std::size_t read(std::span<Row> out) override { return reader_->read(out); }

  void save(Cursor& to) const override {
    std::int64_t given = reader_->next_index();
    if (given == count_ && has_short_round_) given = (given + share_ - 1) / share_ * share_;
    to.write(given % share_);
    to.write(first_ + given / share_ * size_);
  }

 private:
  std::int64_t size_;
  std::int64_t share_;
  std::int64_t first_ = 0;
  std::int64_t count_ = 0;
  bool has_short_round_ = false;
  std::optional<IndexReader> reader_;
};

}  // namespace

std::unique_ptr<Iterator> deal_indices(const Rounds& rounds, const Scope& scope,
                                       CursorReader& from) {
  return std::make_unique<DealtIndexIterator>(rounds, scope, from);
}

std::unique_ptr<RandomAccess> rows_of_rank(const Rounds& rounds, bool as_one_run,
                                           const Scope& scope) {
  return std::make_unique<RowsOfRank>(rounds, as_one_run, 0, scope);
}

}  // namespace headrace

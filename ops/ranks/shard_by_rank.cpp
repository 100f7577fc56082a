#include <fmt/core.h>

#include <headrace/sources.hpp>
#include <mutex>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/replay.hpp"
#include "ops/order/by_place.hpp"
#include "ops/ranks/rank.hpp"

namespace headrace {
namespace {

constexpr const char* shard_op = "shard_by_rank";
constexpr std::int64_t largest_global_batch = std::int64_t{1} << 30;

/// Rows are dealt in rounds: a global batch, or else one row for each rank.
struct Rounds {
  /// What the rank gets of a round that has so many rows.
  std::int64_t share(std::int64_t rows) const {
    if (rows == 0 || (rows < size && portion.remainder == Remainder::drop)) return 0;
    return portion.size(portion.remainder == Remainder::pad ? size : rows);
  }

  std::int64_t cardinality(std::int64_t rows) const {
    return rows < 0 ? rows : rows / size * share(size) + share(rows % size);
  }

  Portion portion;
  std::int64_t size;
};

/// Reads a whole round before it gives out any of it, so that all ranks stand at the same place.
class RoundIterator final : public Iterator {
 public:
  RoundIterator(const Dataset& input, const Rounds& rounds, const Context& context,
                CursorReader& from)
      : rounds_(rounds),
        given_(from.read()),
        first_(from.read()),
        input_(input, stretch, rounds.portion.scope_of_input(context), from) {
    input_.replay([this](std::int64_t number, Element& row) {
      if (number >= first_ + rounds_.size) throw_position_misfit();
      if (number >= first_) deal(row);
    });
    share_ = rounds_.share(dealt_);
    if (input_.rows_read() != first_ + dealt_ || (given_ == 0 ? dealt_ > 0 : given_ >= share_)) {
      throw_position_misfit();
    }
  }

  bool next(Element& out) override {
    if (given_ == 0 && !read_round()) return false;
    if (rounds_.portion.remainder == Remainder::pad) {
      give_marked(out);
    } else {
      swap(out, ours_[given_]);
    }
    if (++given_ == share_) end_round();
    return true;
  }

  void save(Cursor& to) const override {
    to.write(given_);
    to.write(first_);
    input_.save(to);
  }

 private:
  static constexpr std::int64_t stretch = 256;

  /// If the input throws, the rows dealt so far wait for the next call.
  bool read_round() {
    while (dealt_ < rounds_.size && input_.next(row_)) deal(row_);
    share_ = rounds_.share(dealt_);
    return share_ > 0;
  }

  void deal(Element& row) {
    if (dealt_ == 0) input_.hold(first_);
    const Rank& rank = rounds_.portion.rank;
    if (dealt_++ != rank.index + kept_ * rank.world_size) {
      swap(row, anothers_);
      return;
    }
    if (kept_ == std::ssize(ours_)) ours_.emplace_back();
    swap(row, ours_[kept_++]);
  }

  /// Padding repeats the rank's last row of the round or, if it has none, the round's.
  void give_marked(Element& out) {
    Element& row = kept_ == 0 ? anothers_ : ours_[std::min(given_, kept_ - 1)];
    const bool is_needed_again = given_ + 1 >= kept_ && given_ + 1 < share_;
    if (is_needed_again) row_ = row;
    Element& source = is_needed_again ? row_ : row;
    as_op(shard_op, [&] { mark_.add(source, out).reset<bool>({})[0] = given_ >= kept_; });
  }

  void end_round() {
    input_.release(first_);
    first_ += std::exchange(dealt_, 0);
    given_ = 0;
    kept_ = 0;
  }

  Rounds rounds_;
  std::int64_t given_;
  std::int64_t first_;  // The number of the round's first row.
  RetainingInput input_;
  std::int64_t dealt_ = 0;
  std::int64_t kept_ = 0;
  std::int64_t share_ = 0;
  std::vector<Element> ours_;
  Element anothers_;
  Element row_;
  ExtraField mark_{padding_field, ExtraField::last};
};

/// One rank's run of a source, which is counted once for all passes and pipelines.
class OwnRun {
 public:
  OwnRun(const Dataset& source, const Portion& portion) : source_(source), portion_(portion) {}

  Dataset rows() {
    const std::lock_guard lock(mutex_);
    if (!rows_) rows_ = cut(Node::of(source_).abilities.measure_runs());
    return *rows_;
  }

 private:
  Dataset cut(const Runs& runs) const {
    const auto [first, size] = portion_.run_of(runs.rows);
    const Dataset own = runs.cut(first, size);
    if (portion_.remainder != Remainder::pad) return own;
    const auto marked = [](const Dataset& rows, bool is_padding) {
      return zip({rows, from_tensors({{padding_field, is_padding}}).repeat()});
    };
    const Dataset padding = runs.cut(0, portion_.size(runs.rows) - size);
    return marked(own, false).concatenate(marked(padding, true));
  }

  Dataset source_;
  Portion portion_;
  std::mutex mutex_;
  std::optional<Dataset> rows_;
};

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
  check_rank(shard_op, rank);
  const Portion portion{rank, remainder};
  const std::optional<std::int64_t> global_batch = options.global_batch_size;
  const Rounds rounds = plan_rounds(portion, global_batch);
  Op op{.name = shard_op,
        .arguments = global_batch ? fmt::format(", global batch {}", *global_batch) : "",
        .inputs = {*this},
        .schema = as_op(shard_op, [&] { return portion.with_padding_field(schema()); }),
        .cardinality = rounds.cardinality(cardinality()),
        .open = opens<RoundIterator>(*this, rounds)};
  Division division{.is_divided = true,
                    .rank = rank,
                    .is_even = remainder != Remainder::keep,
                    .global_batch = global_batch.value_or(0),
                    .share = rounds.share(rounds.size)};

  const Abilities& input = Node::of(*this).abilities;
  const bool reads_by_place = input.open_by_place != nullptr;
  const bool reads_a_run = input.measure_runs && !global_batch && rank.world_size > 1;
  if (reads_by_place) {
    // The places are dealt just as the rows would be, and then only this rank's are read.
    op.open = [input = *this, portion, options](const Context& context, CursorReader& from) {
      const Scope rows = portion.scope_of_input(context).enter(Node::of(input));
      const Dataset places = range(rows.node->abilities.open_by_place(rows)->count());
      return read_by_place(rows, places.shard_by_rank(portion.rank, portion.remainder, options),
                           Scope::of(context), from);
    };
  } else if (reads_a_run) {
    op.open = [run = std::make_shared<OwnRun>(*this, portion)](const Context& context,
                                                               CursorReader& from) {
      return opens_dataset(run->rows())(context, from);
    };
    division.parted_by = "shard_by_rank() of files with no global_shuffle()";
  }
  return portion.make_op(std::move(op), {.division = std::move(division),
                                         .hides_inputs = reads_by_place || reads_a_run});
}

}  // namespace headrace

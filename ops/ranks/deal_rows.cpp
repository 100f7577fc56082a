#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/retaining_input.hpp"
#include "ops/ranks/rounds.hpp"

namespace headrace {
namespace {

/// Reads a whole round before it gives out any of it, so that all ranks stand at the same place.
class RoundIterator final : public RowIterator {
 public:
  RoundIterator(const Rounds& rounds, const Scope& scope, CursorReader& from)
      : rounds_(rounds),
        given_(from.read()),
        first_(from.read()),
        input_(scope.node->input(), {.stretch = 256}, rounds.portion.scope_of_input(scope)) {
    input_.open(from, [this](std::int64_t number, Row& row) {
      if (number >= first_ + rounds_.size) throw_position_misfit();
      if (number >= first_) deal(row);
    });
    share_ = rounds_.share(dealt_);
    if (input_.rows_read() != first_ + dealt_ || (given_ == 0 ? dealt_ > 0 : given_ >= share_)) {
      throw_position_misfit();
    }
  }

  std::size_t read(std::span<Row> out) override {
    if (given_ == 0 && !read_round()) return 0;
    if (rounds_.portion.remainder == Remainder::pad) {
      give_marked(out.front().blank());
    } else {
      swap(out.front(), ours_[given_]);
    }
    if (++given_ == share_) end_round();
    return 1;
  }

  void save(Cursor& to) const override {
    to.write(given_);
    to.write(first_);
    input_.save(to);
  }

 private:
  /// If the input throws, the rows dealt so far wait for the next call.
  bool read_round() {
    while (dealt_ < rounds_.size && input_.read({&row_, 1}) > 0) deal(row_);
    share_ = rounds_.share(dealt_);
    return share_ > 0;
  }

  void deal(Row& row) {
    if (dealt_ == 0) ticket_ = input_.hold();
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
    Element& row = (kept_ == 0 ? anothers_ : ours_[std::min(given_, kept_ - 1)]).element();
    const bool is_needed_again = given_ + 1 >= kept_ && given_ + 1 < share_;
    if (is_needed_again) copy_ = row;
    Element& source = is_needed_again ? copy_ : row;
    as_op(shard_op, [&] { mark_.add(source, out).reset<bool>({})[0] = given_ >= kept_; });
  }

  void end_round() {
    input_.release(ticket_);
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
  RetainingInput::Ticket ticket_ = 0;
  std::vector<Row> ours_;
  Row anothers_;
  Row row_;
  Element copy_;
  ExtraField mark_{padding_field, ExtraField::last};
};

}  // namespace

std::unique_ptr<Iterator> deal_rows(const Rounds& rounds, const Scope& scope, CursorReader& from) {
  return std::make_unique<RoundIterator>(rounds, scope, from);
}

}  // namespace headrace

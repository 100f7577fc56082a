#include "ops/order/shuffle.hpp"

#include <algorithm>
#include <array>

#include "lib/base/checks.hpp"
#include "ops/engine/retaining_input.hpp"
#include "ops/order/reservoir.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

/// Row n takes the slot that a hash of n picks, and the row that was there goes out. Since no
/// choice depends on an earlier one, replaying from the oldest resident refills every slot.
class ShuffleIterator final : public RowIterator {
 public:
  ShuffleIterator(const Dataset& input, std::int64_t size, const ShuffleOptions& options,
                  const Scope& scope, CursorReader& from)
      : size_(size),
        random_(scope.random_for_order(options)),
        drained_(from.read(size)),
        reservoir_(size),
        input_(input, {.stretch = std::max<std::int64_t>(size / 2, 64)}, scope) {
    input_.open(from, [this](std::int64_t number, Row& row) { admit(slot_of(number), row); });
    const bool is_whole = reservoir_.size() == std::min(size_, input_.rows_read()) &&
                          std::ranges::count(tickets_, vacant) == 0;
    if (!is_whole || drained_ > reservoir_.size()) throw_position_misfit();
    Row given_out;
    for (std::int64_t step = 0; step < drained_; ++step) drain(step, given_out);
  }

  std::size_t read(std::span<Row> out) override {
    while (const std::size_t count = input_.read(out.first(most_to_read(out)))) {
      if (drained_ > 0) throw_position_misfit();  // The input ended sooner when this was saved.
      const std::int64_t first = input_.rows_read() - static_cast<std::int64_t>(count);
      admit_all(first, out.first(count));
      if (first >= size_) return count;
    }
    const std::size_t count = std::min<std::size_t>(out.size(), reservoir_.size());
    for (Row& row : out.first(count)) drain(drained_++, row);
    return count;
  }

  void save(Cursor& to) const override {
    to.write(drained_);
    input_.save(to);
  }

 private:
  static constexpr RetainingInput::Ticket vacant = UINT32_MAX;
  static constexpr std::size_t most_at_once = 64;

  std::int64_t slot_of(std::int64_t number) const {
    return number < size_ ? number : random_.child(number).below(size_);
  }

  /// One read either fills the reservoir or gives rows out.
  std::size_t most_to_read(std::span<Row> out) const {
    const std::size_t most = std::min(out.size(), most_at_once);
    const std::int64_t room = size_ - input_.rows_read();
    return room > 0 ? std::min<std::size_t>(most, room) : most;
  }

  /// Finding all the slots first lets the processor overlap their hashes and cache misses.
  void admit_all(std::int64_t first, std::span<Row> rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      slots_[i] = slot_of(first + static_cast<std::int64_t>(i));
      reservoir_.prefetch(slots_[i]);
      if (slots_[i] < std::ssize(tickets_)) __builtin_prefetch(&tickets_[slots_[i]], 1);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) admit(slots_[i], rows[i]);
  }

  void admit(std::int64_t slot, Row& row) {
    if (slot >= std::ssize(tickets_)) tickets_.resize(slot + 1, vacant);
    if (tickets_[slot] != vacant) input_.release(tickets_[slot]);
    tickets_[slot] = input_.hold();
    reservoir_.exchange(slot, row);
  }

  /// Rows stay held after they go, so that a restore sees the reservoir as the input left it.
  void drain(std::int64_t step, Row& out) {
    reservoir_.remove(random_.child(input_.rows_read() + step).below(reservoir_.size()), out);
  }

  const std::int64_t size_;
  const Random random_;
  std::int64_t drained_;
  Reservoir reservoir_;
  std::vector<RetainingInput::Ticket> tickets_;  // Of each slot's row.
  std::array<std::int64_t, most_at_once> slots_{};
  RetainingInput input_;
};

}  // namespace

Dataset Dataset::shuffle(std::int64_t buffer_size, const ShuffleOptions& options) const {
  if (const auto* late = LateDecoding::of(*this))
    return late->after(late->encoded.shuffle(buffer_size, options));
  check_argument("shuffle", "buffer_size", buffer_size, 1);
  constexpr std::int64_t buffers_replayed = 16;
  return Node::make(
      {.name = "shuffle",
       .arguments = {{"buffer_size", buffer_size},
                     option("seed", options.seed),
                     option("reshuffle_each_iteration", options.reshuffle_each_iteration, true)},
       .inputs = {*this},
       .schema = schema(),
       .cardinality = cardinality(),
       .traits = {.is_random = true,
                  .order = order_from(options),
                  .holds_rows = true,
                  .rows_replayed =
                      buffers_replayed * std::min<std::int64_t>(buffer_size, INT32_MAX)},
       .open = opens<ShuffleIterator>(*this, buffer_size, options)});
}

}  // namespace headrace

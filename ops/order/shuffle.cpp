#include <fmt/core.h>
#include <algorithm>
#include <array>

#include "lib/base/checks.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/replay.hpp"
#include "ops/engine/scope.hpp"
#include "ops/order/shuffle.hpp"

namespace headrace {
namespace {

/// A reservoir. Row n takes the slot that a hash of n picks, and the row that was there goes out.
/// Since no choice depends on an earlier one, replaying from the oldest resident refills every
/// slot.
class ShuffleIterator final : public Iterator {
 public:
  ShuffleIterator(const Dataset& input, std::int64_t size, const ShuffleOptions& options,
                  const Context& context, CursorReader& from)
      : size_(size),
        random_(Scope::of(context).random_for_order(options)),
        drained_(from.read(size)),
        input_(input, std::max<std::int64_t>(size / 2, 16), context, from) {
    input_.replay([this](std::int64_t number, Element& row) {
      const std::int64_t index = slot_of(number);
      if (index >= std::ssize(slots_)) slots_.resize(index + 1);
      admit(number, slots_[index], row);
    });
    const bool is_whole = std::ssize(slots_) == std::min(size_, input_.rows_read()) &&
                          std::ranges::count(slots_, vacant, &Slot::number) == 0;
    if (!is_whole || drained_ > std::ssize(slots_)) throw_position_misfit();
    Element given_out;
    for (std::int64_t i = 0; i < drained_; ++i) drain(i, given_out);
    foreseen_ = input_.rows_read();
  }

  bool next(Element& out) override {
    while (input_.next(out)) {
      if (drained_ > 0) throw_position_misfit();  // The input ended sooner when this was saved.
      const std::int64_t number = input_.rows_read() - 1;
      if (number + foresight >= foreseen_) foresee();
      if (size_ >= cached_slots && number >= size_) warm_after(number);
      admit(number, number < size_ ? slots_.emplace_back() : slots_[coming(number)], out);
      if (number >= size_) return true;
    }
    if (slots_.empty()) return false;
    drain(drained_++, out);
    return true;
  }

  void save(Cursor& to) const override {
    to.write(drained_);
    input_.save(to);
  }

 private:
  static constexpr std::int64_t vacant = -1;
  static constexpr std::int64_t foresight = 16;
  static constexpr std::int64_t cached_slots = 512;  // Fewer than this stay in the cache.

  struct Slot {
    Element row;
    std::int64_t number = vacant;
  };

  std::int64_t slot_of(std::int64_t number) const {
    return number < size_ ? number : random_.child(number).below(size_);
  }

  /// Hashes several numbers together, which the processor overlaps.
  void foresee() {
    const Random random = random_;
    const std::int64_t size = size_;
    for (std::int64_t number = foreseen_; number < foreseen_ + 2 * foresight; ++number) {
      coming(number) = random.child(number).below(size);
    }
    foreseen_ += 2 * foresight;
  }

  /// The slot of one of the next few rows, once the reservoir is full.
  std::int64_t& coming(std::int64_t number) { return coming_[number & (4 * foresight - 1)]; }

  /// The slots to come are known, so their residents can be fetched before they are needed.
  void warm_after(std::int64_t number) {
    Internals::warm<Intent::write>(&slots_[coming(number + foresight)], sizeof(Slot));
    Internals::warm_ahead<Intent::write>(
        [&](std::int64_t turns) { return &slots_[coming(number + turns)].row; });
  }

  /// Swaps `row` with the resident of its slot.
  void admit(std::int64_t number, Slot& slot, Element& row) {
    if (slot.number != vacant) input_.release(slot.number);
    input_.hold(number);
    slot.number = number;
    swap(slot.row, row);
  }

  /// Rows stay held after they go, so that a restore sees the reservoir as the input left it.
  void drain(std::int64_t step, Element& out) {
    Slot& slot = slots_[random_.child(input_.rows_read() + step).below(std::ssize(slots_))];
    swap(out, slot.row);
    swap(slot.row, slots_.back().row);
    slots_.pop_back();
  }

  std::int64_t size_;
  Random random_;
  std::int64_t drained_;
  RetainingInput input_;
  std::vector<Slot> slots_;
  std::int64_t foreseen_ = 0;
  std::array<std::int64_t, 4 * foresight> coming_{};
};

}  // namespace

std::string with_shuffle_options(std::string first, const ShuffleOptions& options) {
  if (options.seed) first += fmt::format(", seed={}", *options.seed);
  if (!options.reshuffle_each_iteration) first += ", reshuffle_each_iteration=false";
  return first.starts_with(", ") ? first.substr(2) : first;
}

Dataset Dataset::shuffle(std::int64_t buffer_size, const ShuffleOptions& options) const {
  check_argument("shuffle", "buffer_size", buffer_size, 1);
  return Dataset({.name = "shuffle",
                  .arguments = with_shuffle_options(std::to_string(buffer_size), options),
                  .inputs = {*this},
                  .schema = schema(),
                  .cardinality = cardinality(),
                  .random = true,
                  .open = opens<ShuffleIterator>(*this, buffer_size, options)});
}

}  // namespace headrace

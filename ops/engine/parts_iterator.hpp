#pragma once

#include <cstdint>

#include "lib/base/checks.hpp"
#include "ops/engine/patience.hpp"
#include "ops/engine/retaining_input.hpp"

namespace headrace {

/// Gives each element of its input as any number of rows. A `Cutter` has
///   std::int64_t begin(const Element& whole), which counts them or throws Error, and
///   void cut(const Element& whole, std::int64_t part, Element& out).
template <class Cutter>
class PartsIterator final : public Iterator {
 public:
  PartsIterator(Cutter cutter, const Scope& scope, CursorReader& from)
      : op_(scope.node->name),
        cutter_(std::move(cutter)),
        patience_(op_),
        next_part_(from.read()),
        input_(scope.node->input(), {.stretch = 1}, scope) {
    input_.open(from, [this](std::int64_t /*number*/, Row& whole) {
      if (parts_ > 0) throw_position_misfit();  // Only one is ever held.
      whole.move_to(whole_);
      begin_whole();
    });
    if (next_part_ > 0 && next_part_ >= parts_) throw_position_misfit();
  }

  bool next(Element& out) override {
    while (parts_ == 0) {
      if (!input_.next(whole_)) return false;
      patience_.try_again(input_);
      begin_whole();
    }
    cutter_.cut(whole_, next_part_, out);
    patience_.saw_row();
    if (++next_part_ == parts_) {
      input_.release(ticket_);
      next_part_ = 0;
      parts_ = 0;
    }
    return true;
  }

  void save(Cursor& to) const override {
    to.write(next_part_);
    input_.save(to);
  }

 private:
  void begin_whole() {
    parts_ = for_row(op_, whole_.origin(), [&] { return cutter_.begin(whole_); });
    if (parts_ > 0) ticket_ = input_.hold();
  }

  const std::string& op_;
  Cutter cutter_;
  Patience patience_;
  std::int64_t next_part_;
  RetainingInput input_;
  Element whole_;
  std::int64_t parts_ = 0;
  RetainingInput::Ticket ticket_ = 0;
};

}  // namespace headrace

#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

class TakeIterator final : public Iterator {
 public:
  TakeIterator(const Dataset& input, std::int64_t count, const Context& context, CursorReader& from)
      : count_(count),
        taken_(count == -1 ? from.read() : from.read(count)),
        input_(input, context, from) {}

  bool next(Element& out) override {
    if (taken_ == count_ || !input_.next(out)) return false;
    ++taken_;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(taken_);
    input_.save(to);
  }

 private:
  std::int64_t count_;
  std::int64_t taken_;
  Input input_;
};

std::int64_t cardinality_taken(std::int64_t rows, std::int64_t count) {
  if (count == -1 || (rows == Dataset::unknown && count > 0)) return rows;
  return rows < 0 ? count : std::min(rows, count);
}

}  // namespace

Dataset Dataset::take(std::int64_t count) const {
  check_argument("take", "count", count, -1, INT64_MAX);
  return Node::make({.name = "take",
                     .arguments = std::to_string(count),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality_taken(cardinality(), count),
                     .open = opens<TakeIterator>(*this, count)},
                    {.keeps_ranks_in_step = Node::of(*this).division.shares_positions()});
}

}  // namespace headrace

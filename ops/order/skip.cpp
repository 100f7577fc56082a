#include <algorithm>

#include "lib/base/checks.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

class SkipIterator final : public Iterator {
 public:
  SkipIterator(const Dataset& input, std::int64_t count, const Context& context, CursorReader& from)
      : count_(count),
        skipped_(from.read(std::max<std::int64_t>(count, 0))),
        input_(input, context, from) {}

  bool next(Element& out) override {
    for (; skipped_ < count_; ++skipped_) {
      if (!input_.next(out)) return false;
    }
    return count_ != -1 && input_.next(out);
  }

  void save(Cursor& to) const override {
    to.write(skipped_);
    input_.save(to);
  }

 private:
  std::int64_t count_;
  std::int64_t skipped_;
  Input input_;
};

std::int64_t cardinality_left(std::int64_t rows, std::int64_t count) {
  if (count == -1) return 0;
  return rows < 0 ? rows : std::max<std::int64_t>(rows - count, 0);
}

}  // namespace

Dataset Dataset::skip(std::int64_t count) const {
  check_argument("skip", "count", count, -1, INT64_MAX);
  return Node::make({.name = "skip",
                     .arguments = std::to_string(count),
                     .inputs = {*this},
                     .schema = schema(),
                     .cardinality = cardinality_left(cardinality(), count),
                     .open = opens<SkipIterator>(*this, count)},
                    {.keeps_ranks_in_step = Node::of(*this).division.shares_positions()});
}

}  // namespace headrace

#include <fmt/format.h>
#include <algorithm>
#include <deque>

#include "lib/base/checks.hpp"
#include "lib/core/stacker.hpp"
#include "ops/batching/stacked_rows.hpp"
#include "ops/engine/retaining_input.hpp"
#include "ops/plan/offsets.hpp"

namespace headrace {
namespace {

class WindowIterator final : public Iterator {
 public:
  WindowIterator(const Dataset& input, const WindowShape& shape, Stacker stacker,
                 const Scope& scope, CursorReader& from)
      : shape_(shape), stacker_(std::move(stacker)), start_(from.read()), input_(input, {}, scope) {
    input_.open(from, [this](std::int64_t number, Row& row) { offer(number, row.element()); });
  }

  bool next(Element& out) override {
    while (std::ssize(rows_) < shape_.span() && input_.next(row_))
      offer(input_.rows_read() - 1, row_);
    const std::int64_t count =
        std::min(shape_.size, (std::ssize(rows_) + shape_.stride - 1) / shape_.stride);
    if (count == 0 || (shape_.drop_remainder && count < shape_.size)) return false;

    members_.resize(count);  // Copies, because stacking takes strings away.
    for (std::int64_t i = 0; i < count; ++i) members_[i] = rows_[i * shape_.stride];
    stacker_.stack(members_, out);

    for (std::int64_t i = 0; i < shape_.shift && !rows_.empty(); ++i) {
      input_.release(tickets_.front());
      tickets_.pop_front();
      rows_.pop_front();
    }
    start_ += shape_.shift;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(start_);
    input_.save(to);
  }

 private:
  void offer(std::int64_t number, Element& row) {
    if (number != start_ + std::ssize(rows_)) return;
    rows_.push_back(std::move(row));
    tickets_.push_back(input_.hold());
  }

  WindowShape shape_;
  Stacker stacker_;
  std::int64_t start_;  // The number of the next window's first row, which is the first in rows_.
  RetainingInput input_;
  std::deque<Element> rows_;
  std::deque<RetainingInput::Ticket> tickets_;
  std::vector<Element> members_;
  Element row_;
};

}  // namespace

Dataset Dataset::window(std::int64_t size, const WindowOptions& options) const {
  const WindowShape shape{size, options.shift.value_or(size), options.stride,
                          options.drop_remainder};
  check_argument("window", "size", shape.size, 1, INT32_MAX);
  check_argument("window", "shift", shape.shift, 1);
  check_argument("window", "stride", shape.stride, 1, INT32_MAX);
  demand_no_offsets("window", *this);
  const Stacker stacker("window", schema());
  return Node::make(
      {.name = "window",
       .arguments = {{"size", size},
                     option("shift", shape.shift, size),
                     option("stride", shape.stride, 1),
                     option("drop_remainder", shape.drop_remainder)},
       .inputs = {*this},
       .schema = as_op("window",
                       [&] { return stacker.schema(shape.drop_remainder ? size : Shape::varies); }),
       .cardinality = shape.count_in(cardinality()),
       .traits = {.trace = mixes_rows, .closes_gaps = true, .holds_rows = true},
       .open = opens<WindowIterator>(*this, shape, stacker),
       .open_random_access = stacks_by_index(shape, stacker)});
}

}  // namespace headrace

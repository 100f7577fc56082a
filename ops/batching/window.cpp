#include <fmt/core.h>
#include <algorithm>
#include <deque>

#include "lib/base/checks.hpp"
#include "lib/core/stacker.hpp"
#include "ops/engine/node.hpp"
#include "ops/engine/replay.hpp"

namespace headrace {
namespace {

struct WindowShape {
  std::int64_t size;
  std::int64_t shift;
  std::int64_t stride;
  bool drop_remainder;

  /// From a window's first row to its last.
  std::int64_t span() const { return (size - 1) * stride + 1; }

  std::int64_t count_in(std::int64_t rows) const {
    if (rows < 0) return rows;
    const std::int64_t starts = drop_remainder ? rows - span() + 1 : rows;
    return starts <= 0 ? 0 : (starts - 1) / shift + 1;
  }
};

class WindowIterator final : public Iterator {
 public:
  WindowIterator(const Dataset& input, const WindowShape& shape, Stacker stacker,
                 const Context& context, CursorReader& from)
      : shape_(shape),
        stacker_(std::move(stacker)),
        start_(from.read()),
        input_(input, 16, context, from) {
    input_.replay([this](std::int64_t number, Element& row) { offer(number, row); });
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
      input_.release(start_ + i);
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
    input_.hold(number);
  }

  WindowShape shape_;
  Stacker stacker_;
  std::int64_t start_;  // The number of the next window's first row, which is the first in rows_.
  RetainingInput input_;
  std::deque<Element> rows_;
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
  const Stacker stacker("window", schema());
  return Dataset(
      {.name = "window",
       .arguments = fmt::format("{}, shift={}, stride={}{}", size, shape.shift, shape.stride,
                                shape.drop_remainder ? ", drop_remainder" : ""),
       .inputs = {*this},
       .schema = as_op("window",
                       [&] { return stacker.schema(shape.drop_remainder ? size : Shape::varies); }),
       .cardinality = shape.count_in(cardinality()),
       .open = opens<WindowIterator>(*this, shape, stacker)});
}

}  // namespace headrace

#include <algorithm>

#include "lib/checks.hpp"
#include "ops/engine/scope.hpp"

namespace headrace {
namespace {

class RepeatIterator final : public Iterator {
 public:
  RepeatIterator(const Dataset& input, std::int64_t count, const Context& context,
                 CursorReader& from)
      : dataset_(input),
        count_(count),
        scope_(Scope::of(context)),
        epoch_(count == -1 ? from.read() : from.read(std::max<std::int64_t>(count - 1, 0))),
        empty_epochs_(from.read()),
        epoch_has_rows_(from.read(1) == 1),
        input_(input, scope_.in_epoch(epoch_), from) {}

  bool next(Element& out) override {
    if (count_ == 0) return false;
    while (!input_.next(out)) {
      if (epoch_ + 1 == count_) return false;
      start_epoch();
    }
    epoch_has_rows_ = true;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(epoch_);
    to.write(empty_epochs_);
    to.write(epoch_has_rows_ ? 1 : 0);
    input_.save(to);
  }

 private:
  void start_epoch() {
    empty_epochs_ = epoch_has_rows_ ? 0 : empty_epochs_ + 1;
    // One empty pass proves nothing if chance has a say in it.
    const std::int64_t patience = Node::of(dataset_).salt > 0 ? 100 : 1;
    if (count_ == -1 && empty_epochs_ >= patience) {
      throw Error("repeat",
                  "the input has no rows, so repeating it for ever would never give one.");
    }
    CursorReader start;
    input_ = Input(dataset_, scope_.in_epoch(epoch_ + 1), start);
    ++epoch_;
    epoch_has_rows_ = false;
  }

  Dataset dataset_;
  std::int64_t count_;
  const Scope& scope_;
  std::int64_t epoch_;
  std::int64_t empty_epochs_;
  bool epoch_has_rows_;
  Input input_;
};

std::int64_t cardinality_repeated(std::int64_t rows, std::int64_t count) {
  if (rows == 0 || count == 0) return 0;
  if (count == -1) return Dataset::infinite;
  if (rows < 0) return rows;
  return rows > INT64_MAX / count ? Dataset::unknown : rows * count;
}

}  // namespace

Dataset Dataset::repeat(std::int64_t count) const {
  check_argument("repeat", "count", count, -1, INT64_MAX);
  return Dataset({.name = "repeat",
                  .arguments = count == -1 ? "" : std::to_string(count),
                  .inputs = {*this},
                  .schema = schema(),
                  .cardinality = cardinality_repeated(cardinality(), count),
                  .open = opens<RepeatIterator>(*this, count)});
}

}  // namespace headrace

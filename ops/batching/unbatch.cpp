#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/combine/interleave.hpp"
#include "ops/engine/cursors.hpp"
#include "ops/engine/node.hpp"
#include "ops/engine/replay.hpp"

namespace headrace {
namespace {

class UnbatchIterator final : public Iterator {
 public:
  UnbatchIterator(const Dataset& input, const Context& context, CursorReader& from)
      : watch_("unbatch", input), next_row_(from.read()), input_(input, 1, context, from) {
    input_.replay([this](std::int64_t /*number*/, Element& batch) {
      if (rows_ > 0) throw_position_misfit();  // Only one is ever held.
      swap(batch_, batch);
      begin_batch();
    });
    if (next_row_ > 0 && next_row_ >= rows_) throw_position_misfit();
  }

  bool next(Element& out) override {
    while (rows_ == 0) {
      if (!input_.next(batch_)) return false;
      watch_.saw_new_dataset();
      begin_batch();
    }
    slice_row(batch_, next_row_, out);
    watch_.saw_row();
    if (++next_row_ == rows_) {
      input_.release(input_.rows_read() - 1);
      next_row_ = 0;
      rows_ = 0;
    }
    return true;
  }

  void save(Cursor& to) const override {
    to.write(next_row_);
    input_.save(to);
  }

 private:
  void begin_batch() {
    rows_ = for_row("unbatch", batch_.origin(), [&] { return row_count(batch_); });
    if (rows_ > 0) input_.hold(input_.rows_read() - 1);
  }

  EmptyDatasetWatch watch_;
  std::int64_t next_row_;
  RetainingInput input_;
  Element batch_;
  std::int64_t rows_ = 0;
};

}  // namespace

Dataset Dataset::unbatch() const {
  const std::int64_t each = as_op("unbatch", [&] { return row_count(schema()); });
  const std::int64_t batches = cardinality();
  std::int64_t rows = unknown;
  if (each > 0 && batches <= INT64_MAX / each) rows = batches < 0 ? batches : batches * each;
  return Dataset({.name = "unbatch",
                  .inputs = {*this},
                  .schema = row_schema(schema()),
                  .cardinality = rows,
                  .open = opens<UnbatchIterator>(*this)});
}

}  // namespace headrace

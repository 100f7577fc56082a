#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "ops/engine/patience.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/ranks/rank.hpp"

namespace headrace {
namespace {

constexpr const char* slice_op = "slice_by_rank";

/// Copies the run's rows, and then the batch's last row until there are `size`.
void copy_slice(const Tensor& batch, Portion::Run run, std::int64_t size, Tensor& slice) {
  const Shape row_shape = without_first(batch.shape());
  const auto width = static_cast<std::int64_t>(size_of(row_shape));
  with_type(batch.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<const T> values = batch.values<T>();
    auto end = slice.reset<T>(with_first(size, row_shape)).begin();
    end = std::copy_n(values.begin() + run.first * width, run.size * width, end);
    if (size > run.size) std::ranges::copy(values.last(width), end);
  });
}

class SliceIterator final : public Iterator {
 public:
  SliceIterator(const Dataset& input, const Portion& portion, const Scope& scope,
                CursorReader& from)
      : portion_(portion), input_(input, portion.scope_of_input(scope), from) {}

  bool next(Element& out) override {
    while (input_.next(batch_)) {
      const std::int64_t rows =
          for_row(slice_op, batch_.origin(), [&] { return row_count(batch_); });
      if (portion_.remainder == Remainder::drop && rows < portion_.rank.world_size) {
        patience_.try_again(input_);
        continue;
      }
      patience_.saw_row();
      write_slice(rows, out);
      return true;
    }
    return false;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  void write_slice(std::int64_t rows, Element& out) {
    const Portion::Run run = portion_.run_of(rows);
    const std::int64_t size = portion_.size(rows);
    const bool pads = portion_.remainder == Remainder::pad;
    Element& slice = pads ? slice_ : out;
    Internals::recycle(slice, Internals::names(batch_),
                       Internals::origin_of_row(batch_, run.first));
    for (std::size_t i = 0; i < batch_.size(); ++i) copy_slice(batch_[i], run, size, slice[i]);
    for (std::int64_t i = 0; i < size && !Internals::row_origins(batch_).empty(); ++i) {
      const std::int64_t row = i < run.size ? run.first + i : rows - 1;
      Internals::row_origins(slice).push_back(Internals::origin_of_row(batch_, row));
    }
    if (!pads) return;
    const std::span<bool> marks =
        as_op(slice_op, [&] { return mark_.add(slice, out).reset<bool>({size}); });
    for (std::int64_t i = 0; i < size; ++i) marks[i] = i >= run.size;
  }

  Portion portion_;
  Patience patience_{slice_op};
  RowInput input_;
  Element batch_;
  Element slice_;
  ExtraField mark_{padding_field, ExtraField::last};
};

Schema sliced_schema(const Schema& batch, std::int64_t rows, const Portion& portion) {
  if (!batch.known()) return {};
  const std::int64_t size = rows == Shape::varies ? rows : portion.size(rows);
  std::vector<Field> fields = batch.fields();
  for (Field& field : fields) field.shape[0] = size;
  return portion.with_padding_field(Schema(std::move(fields)), {size});
}

}  // namespace

Dataset Dataset::slice_by_rank(const Rank& rank, Remainder remainder) const {
  check_rank(slice_op, rank);
  const Portion portion{rank, remainder};
  return as_op(slice_op, [&] {
    const std::int64_t rows = row_count(schema());
    const bool may_skip = remainder == Remainder::drop && rows < rank.world_size;
    return portion.make_op(
        {.name = slice_op,
         .inputs = {*this},
         .schema = sliced_schema(schema(), rows, portion),
         .cardinality = may_skip && cardinality() > 0 ? unknown : cardinality(),
         .traits = {.can_go_on = true, .division = Division{.is_divided = true, .rank = rank}},
         .open = opens<SliceIterator>(*this, portion)});
  });
}

}  // namespace headrace

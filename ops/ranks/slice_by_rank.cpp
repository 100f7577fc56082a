#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged_batch.hpp"
#include "ops/engine/patience.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/ranks/rank.hpp"

namespace headrace {
namespace {

constexpr const char* slice_op = "slice_by_rank";

class SliceIterator final : public Iterator {
 public:
  SliceIterator(const Dataset& input, const Portion& portion, const Scope& scope,
                CursorReader& from)
      : portion_(portion),
        rows_(properties_of(input).is_ragged),
        input_(input, portion.scope_of_input(scope), from) {}

  bool next(Element& out) override {
    while (input_.next(batch_)) {
      const std::int64_t rows =
          for_row(slice_op, batch_.origin(), [&] { return rows_.begin(batch_); });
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
    as_op(slice_op, [&] { rows_.slice(batch_, run.first, run.size, size > run.size, slice); });
    if (!pads) return;
    const std::span<bool> marks =
        as_op(slice_op, [&] { return mark_.add(slice, out).reset<bool>({size}); });
    for (std::int64_t i = 0; i < size; ++i) marks[i] = i >= run.size;
  }

  Portion portion_;
  BatchRows rows_;
  Patience patience_{slice_op};
  RowInput input_;
  Element batch_;
  Element slice_;
  ExtraField mark_{padding_field, ExtraField::last};
};

Schema sliced_schema(const Schema& batch, bool is_ragged, std::int64_t rows,
                     const Portion& portion) {
  if (!batch.known()) return {};
  const std::int64_t size = rows == Shape::varies ? rows : portion.size(rows);
  std::vector<Field> fields = batch.fields();
  for (Field& field : fields) field.shape[0] = size;
  if (is_ragged) {
    for (const auto [values, offsets] : find_ragged_fields(*names_of(batch))) {
      fields[values].shape[0] = Shape::varies;
      fields[offsets].shape[0] = offsets_for(size);
    }
  }
  return portion.with_padding_field(Schema(std::move(fields)), {size});
}

}  // namespace

Dataset Dataset::slice_by_rank(const Rank& rank, Remainder remainder) const {
  check_rank(slice_op, rank);
  const Portion portion{rank, remainder};
  return as_op(slice_op, [&] {
    const bool is_ragged = properties_of(*this).is_ragged;
    const std::int64_t rows = row_count(is_ragged ? as_if_stacked(schema()) : schema());
    const bool may_skip = remainder == Remainder::drop && rows < rank.world_size;
    return portion.make_op(
        {.name = slice_op,
         .inputs = {*this},
         .schema = sliced_schema(schema(), is_ragged, rows, portion),
         .cardinality = may_skip && cardinality() > 0 ? unknown : cardinality(),
         .traits = {.can_go_on = true, .division = Division{.is_divided = true, .rank = rank}},
         .open = opens<SliceIterator>(*this, portion)});
  });
}

}  // namespace headrace

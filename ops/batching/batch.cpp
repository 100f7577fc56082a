#include "ops/batching/batch.hpp"

#include "lib/base/checks.hpp"
#include "ops/batching/stacked_rows.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/plan/offsets.hpp"

namespace headrace {
namespace {

class BatchIterator final : public Iterator {
 public:
  BatchIterator(const Scope& scope, CursorReader& from)
      : batches_(*scope.node->details_if<MakesBatches>()),
        size_(scope.setting("batch_size").as<std::int64_t>()),
        input_(scope.node->input(), scope, from) {}

  bool next(Element& out) override {
    // If the input throws, the rows gathered so far wait for the next call.
    for (; gathered_ < size_; ++gathered_) {
      if (gathered_ == rows_.size()) rows_.emplace_back();
      if (!input_.next(rows_[gathered_])) break;
    }
    if (gathered_ == 0 || (batches_.drop_remainder && gathered_ < size_)) return false;
    batches_.stacker.stack(std::span(rows_).first(std::exchange(gathered_, 0)), out);
    return true;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  MakesBatches batches_;
  std::size_t size_;
  RowInput input_;
  std::vector<Element> rows_;
  std::size_t gathered_ = 0;
};

Dataset add_batch(const Dataset& input, const std::string& op, std::int64_t size,
                  bool drop_remainder, const Stacker& stacker, const Arguments& more = {}) {
  check_argument(op, "batch_size", size, 1);
  demand_no_offsets(op, input);
  const WindowShape shape{size, size, 1, drop_remainder};

  // Batches keep ranks in step, unless they were promised another size.
  Division division = properties_of(input).division;
  const bool is_ranks_share = division.global_batch > 0 && division.share == size;
  Traits traits{.trace = mixes_rows,
                .gives_batches = true,
                .gives_offsets = stacker.is_ragged(),
                .closes_gaps = true,
                .can_go_on = true,
                .keeps_ranks_in_step = division.global_batch == 0};
  division.global_batch = 0;
  if (is_ranks_share) traits.division = division;

  Arguments arguments{{"batch_size", size, is_ranks_share ? Role::per_rank : Role::adjustable},
                      option("drop_remainder", drop_remainder)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return Node::make(
      {.name = op,
       .arguments = std::move(arguments),
       .inputs = {input},
       .schema = as_op(op, [&] { return stacker.schema(drop_remainder ? size : Shape::varies); }),
       .cardinality = shape.count_in(input.cardinality()),
       .traits = std::move(traits),
       .open = opens<BatchIterator>(),
       .open_random_access = stacks_by_index(shape, stacker),
       .details = MakesBatches{stacker, size, drop_remainder}});
}

}  // namespace

void add_padding_arguments(const Padding& padding, Arguments& arguments) {
  arguments.insert(arguments.end(), {option("padded_shapes", padding.shapes),
                                     option("padding_values", padding.values.by_field()),
                                     option("padding_value", padding.values.for_all()),
                                     option("add_lengths", padding.add_lengths, true)});
}

Dataset Dataset::batch(std::int64_t batch_size, const BatchOptions& options) const {
  return add_batch(*this, "batch", batch_size, options.drop_remainder, {"batch", schema()});
}

Dataset Dataset::padded_batch(std::int64_t batch_size, const PaddedBatchOptions& options) const {
  const Padding padding{options.padded_shapes, options.padding_values, options.add_lengths};
  Arguments arguments;
  add_padding_arguments(padding, arguments);
  return add_batch(*this, "padded_batch", batch_size, options.drop_remainder,
                   {"padded_batch", schema(), padding}, arguments);
}

Dataset Dataset::ragged_batch(std::int64_t batch_size, const BatchOptions& options) const {
  demand_no_offsets("ragged_batch", *this);
  return add_batch(*this, "ragged_batch", batch_size, options.drop_remainder,
                   Stacker::ragged("ragged_batch", schema()));
}

const ByName ragged_batch_by_name("ragged_batch", [](const Dataset& input, const Call& call) {
  return input.ragged_batch(call.integer("batch_size"),
                            {.drop_remainder = call.flag("drop_remainder")});
});

}  // namespace headrace

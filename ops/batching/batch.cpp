#include <fmt/core.h>

#include "lib/base/checks.hpp"
#include "lib/core/stacker.hpp"
#include "ops/batching/parsed_packs.hpp"
#include "ops/engine/node.hpp"

namespace headrace {
namespace {

/// `Rows` is an Input, or something that stands in for one.
template <class Rows>
class BatchIterator final : public Iterator {
 public:
  BatchIterator(const auto& input, Stacker stacker, std::int64_t size, bool drop_remainder,
                const Context& context, CursorReader& from)
      : stacker_(std::move(stacker)),
        size_(size),
        drop_remainder_(drop_remainder),
        input_(input, context, from) {}

  bool next(Element& out) override {
    if constexpr (std::same_as<Rows, ParsedPacks>) {
      if (gathered_ == 0 && input_.next_batch(out)) return true;
    }
    // If the input throws, the rows gathered so far wait for the next call.
    for (; gathered_ < size_; ++gathered_) {
      if (gathered_ == rows_.size()) rows_.emplace_back();
      if (!input_.next(rows_[gathered_])) break;
    }
    if (gathered_ == 0 || (drop_remainder_ && gathered_ < size_)) return false;
    stacker_.stack(std::span(rows_).first(std::exchange(gathered_, 0)), out);
    return true;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  Stacker stacker_;
  std::size_t size_;
  bool drop_remainder_;
  Rows input_;
  std::vector<Element> rows_;
  std::size_t gathered_ = 0;
};

/// Batches keep ranks in step, unless they were promised another size.
Abilities abilities_of_batch(Division division, std::int64_t size, std::string_view options) {
  if (division.global_batch == 0 || division.share != size) {
    return {.keeps_ranks_in_step = division.global_batch == 0};
  }
  division.global_batch = 0;
  return {.division = std::move(division),
          .arguments_for_all_ranks = fmt::format("the rank's share{}", options)};
}

Dataset add_batch(const Dataset& input, const std::string& op, std::int64_t size,
                  bool drop_remainder, std::optional<Padding> padding) {
  check_argument(op, "batch_size", size, 1);
  const Stacker stacker(op, input.schema(), std::move(padding));
  const std::int64_t rows = input.cardinality();
  const std::string_view options = drop_remainder ? ", drop_remainder" : "";
  Op batch{
      .name = op,
      .arguments = fmt::format("{}{}", size, options),
      .inputs = {input},
      .schema = as_op(op, [&] { return stacker.schema(drop_remainder ? size : Shape::varies); }),
      .cardinality = rows < 0 ? rows : rows / size + (rows % size > 0 && !drop_remainder ? 1 : 0)};
  if (const auto plan = ParsedPacks::plan(input, stacker, size)) {
    batch.open = opens<BatchIterator<ParsedPacks>>(*plan, stacker, size, drop_remainder);
  } else {
    batch.open = opens<BatchIterator<Input>>(input, stacker, size, drop_remainder);
  }
  return Node::make(std::move(batch), abilities_of_batch(Node::of(input).division, size, options));
}

}  // namespace

Dataset Dataset::batch(std::int64_t batch_size, const BatchOptions& options) const {
  return add_batch(*this, "batch", batch_size, options.drop_remainder, std::nullopt);
}

Dataset Dataset::padded_batch(std::int64_t batch_size, const PaddedBatchOptions& options) const {
  return add_batch(*this, "padded_batch", batch_size, options.drop_remainder,
                   Padding{options.padded_shapes, options.padding_values, options.add_lengths});
}

}  // namespace headrace

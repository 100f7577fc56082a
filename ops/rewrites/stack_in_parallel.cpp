// Any batch of a fixed size: each thread makes whole batches, straight from the tensors where rows
// are still indices into those.

#include <algorithm>

#include "ops/batching/batch.hpp"
#include "ops/batching/parallel_batches.hpp"
#include "ops/rewrites/rules.hpp"

namespace headrace {
namespace {

class StackingMaker final : public BatchMaker {
 public:
  explicit StackingMaker(Stacker stacker) : stacker_(std::move(stacker)) {}

  bool make(std::span<Row> rows, Element& batch) override {
    const RowSource* source = rows.front().source();
    const bool is_one_source = std::ranges::count(rows, source, &Row::source) == std::ssize(rows);
    const bool only_stacks = !stacker_.pads() && !stacker_.is_ragged();
    if (source && is_one_source && only_stacks && source->gather(rows, batch)) return true;
    elements_.resize(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].move_to(elements_[i]);
    stacker_.stack(elements_, batch);
    // The memory goes back to where the rows are made.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].source() == nullptr) rows[i].move_to(elements_[i]);
    }
    return true;
  }

 private:
  Stacker stacker_;
  std::vector<Element> elements_;
};

}  // namespace

std::optional<Dataset> stack_in_parallel(const Dataset& dataset) {
  const auto* batches = Node::of(dataset).details_if<MakesBatches>();
  // A source that cannot replay would lose the rows that were read ahead.
  if (batches == nullptr || !properties_of(dataset).unreplayable_op.empty()) return {};
  if (dataset.cardinality() == 0 || dataset.cardinality() == 1) return {};
  return make_stage({dataset}, 0, [batches](std::vector<Scope> scopes, CursorReader& from) {
    const auto make_maker = [batches] { return std::make_unique<StackingMaker>(batches->stacker); };
    const std::int64_t max_bytes = copying_budget(scopes.front());
    return open_parallel_batches(std::move(scopes), make_maker, from, max_bytes);
  });
}

}  // namespace headrace

#include "ops/batching/stacked_rows.hpp"

#include "lib/base/checks.hpp"
#include "ops/engine/random_access.hpp"

namespace headrace {
namespace {

class StackedRows final : public RandomAccess {
 public:
  StackedRows(const WindowShape& shape, const Stacker& stacker, const Scope& scope)
      : shape_(shape), stacker_(stacker), input_(open_random_access(scope.node->input(), scope)) {}

  std::int64_t count() const override { return shape_.count_in(input_->count()); }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    Stacker stacker = stacker_;
    write_rows(out, [&](std::size_t i, Element& window) {
      std::vector<Element> members = read_members(indices[i]);
      stacker.stack(members, window);
    });
  }

 private:
  std::vector<Element> read_members(std::int64_t window) const {
    const std::int64_t first = window * shape_.shift;
    const std::int64_t end = first + std::min(shape_.span(), input_->count() - first);
    std::vector<std::int64_t> indices;
    for (std::int64_t index = first; index < end; index += shape_.stride) indices.push_back(index);
    std::vector<Row> rows(indices.size());
    input_->read(indices, rows);
    std::vector<Element> members(rows.size());
    try {
      for (std::size_t i = 0; i < rows.size(); ++i) rows[i].move_to(members[i]);
    } catch (const DataError& error) {
      std::throw_with_nested(
          ElementError(error.op(), error.reason(), error.origin(), {.records = std::ssize(rows)}));
    }
    return members;
  }

  const WindowShape& shape_;
  const Stacker& stacker_;
  std::unique_ptr<RandomAccess> input_;
};

}  // namespace

OpenRandomAccess stacks_by_index(const WindowShape& shape, const Stacker& stacker) {
  return opens_by_index<StackedRows>(shape, stacker);
}

}  // namespace headrace

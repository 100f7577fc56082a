#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/late_decoding.hpp"

namespace headrace {
namespace {

class ConcatenateIterator final : public RowIterator {
 public:
  ConcatenateIterator(const Scope& scope, CursorReader& from)
      : scope_(scope), part_(from.read(1)), input_(open(part_, from)) {
    if (part_ == 1) scope.note_end_of(Node::of(scope.node->input()));
  }

  std::size_t read(std::span<Row> out) override {
    const std::size_t found = input_->read(out);
    if (found > 0 || part_ == 1) return found;
    CursorReader start;
    input_ = open(1, start);
    part_ = 1;
    return input_->read(out);
  }

  void save(Cursor& to) const override {
    to.write(part_);
    input_->save(to);
  }

 private:
  std::unique_ptr<RowInput> open(std::int64_t part, CursorReader& from) const {
    return std::make_unique<RowInput>(scope_.node->inputs[part], scope_, from, part);
  }

  const Scope& scope_;
  std::int64_t part_;
  std::unique_ptr<RowInput> input_;
};

class ConcatenatedRows final : public RandomAccess {
 public:
  explicit ConcatenatedRows(const Scope& scope)
      : first_(open_random_access(scope.node->inputs[0], scope, 0)),
        second_(open_random_access(scope.node->inputs[1], scope, 1)) {}

  std::int64_t count() const override {
    return first_->count() + std::min(second_->count(), INT64_MAX - first_->count());
  }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    const auto locate = [border = first_->count()](std::int64_t index) {
      return index < border ? IndexInPart{0, index} : IndexInPart{1, index - border};
    };
    read_from_parts(indices, out, locate,
                    [this](std::int64_t part) { return part == 0 ? first_ : second_; });
  }

 private:
  std::shared_ptr<const RandomAccess> first_;
  std::shared_ptr<const RandomAccess> second_;
};

std::int64_t cardinality_of_both(std::int64_t a, std::int64_t b) {
  if (a == Dataset::infinite || b == Dataset::infinite) return Dataset::infinite;
  return a < 0 || b < 0 || a > INT64_MAX - b ? Dataset::unknown : a + b;
}

}  // namespace

Dataset Dataset::concatenate(const Dataset& other) const {
  const auto join = [](const std::vector<Dataset>& both) { return both[0].concatenate(both[1]); };
  if (const auto late = combine_before_decoding({*this, other}, join)) return *late;
  return Node::make(
      {.name = "concatenate",
       .inputs = {*this, other},
       .schema = as_op("concatenate", [&] { return common_schema(schema(), other.schema()); }),
       .cardinality = cardinality_of_both(cardinality(), other.cardinality()),
       .traits = {.errors_keep_places = true},
       .open = opens<ConcatenateIterator>(),
       .open_random_access = opens_by_index<ConcatenatedRows>()});
}

}  // namespace headrace

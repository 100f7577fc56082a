#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {
namespace {

constexpr const char* index_field = "index";

class EnumerateIterator final : public Iterator {
 public:
  EnumerateIterator(const Dataset& input, std::int64_t start, const Scope& scope,
                    CursorReader& from)
      : scope_(scope), start_(start), counted_(from.read()), input_(input, scope, from) {}

  bool next(Element& out) override {
    try {
      if (!input_.next(row_)) return false;
    } catch (const DataError& error) {
      counted_ += places_taken_by(error, scope_);
      throw;
    }
    as_op("enumerate",
          [&] { index_.add(row_, out).reset<std::int64_t>({})[0] = start_ + counted_; });
    ++counted_;
    return true;
  }

  void save(Cursor& to) const override {
    to.write(counted_);
    input_.save(to);
  }

 private:
  const Scope& scope_;
  std::int64_t start_;
  std::int64_t counted_;
  RowInput input_;
  Element row_;
  ExtraField index_{index_field, ExtraField::first};
};

class EnumeratedRows final : public RandomAccess {
 public:
  EnumeratedRows(std::int64_t start, const Scope& scope)
      : start_(start), input_(open_random_access(scope.node->input(), scope)) {}

  std::int64_t count() const override { return input_->count(); }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    input_->read(indices, out);
    ExtraField index(index_field, ExtraField::first);
    Element row;
    change_good_rows(out, [&](std::size_t i) {
      out[i].move_to(row);
      as_op("enumerate", [&] { index.add(row, out[i].blank()) = start_ + indices[i]; });
    });
  }

 private:
  std::int64_t start_;
  std::unique_ptr<RandomAccess> input_;
};

Schema with_index(const Schema& schema) {
  if (!schema.known()) return {};
  std::vector<Field> fields{{index_field, DType::int64}};
  fields.insert(fields.end(), schema.fields().begin(), schema.fields().end());
  return Schema(std::move(fields));
}

}  // namespace

Dataset Dataset::enumerate(std::int64_t start) const {
  check_argument("enumerate", "start", start, -largest_count);
  const auto trace = [](FieldSet& unsteady, bool places_vary) {
    if (places_vary) unsteady.names.insert(index_field);
  };
  return Node::make(
      {.name = "enumerate",
       .arguments = {option("start", start)},
       .inputs = {*this},
       .schema = as_op("enumerate", [&] { return with_index(schema()); }),
       .cardinality = cardinality(),
       .traits = {.trace = trace,
                  .errors_keep_places = true,
                  .can_go_on = true,
                  .keeps_ranks_in_step = node_->properties.division.shares_positions()},
       .open = opens<EnumerateIterator>(*this, start),
       .open_random_access = opens_by_index<EnumeratedRows>(start)});
}

const ByName enumerate_by_name("enumerate", [](const Dataset& input, const Call& call) {
  return input.enumerate(call.integer("start"));
});

}  // namespace headrace

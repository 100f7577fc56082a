#include "ops/rows/add_step.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/values.hpp"
#include "ops/engine/random_access.hpp"
#include "ops/engine/row_input.hpp"
#include "ops/plan/offsets.hpp"
#include "ops/rows/step_runner.hpp"

namespace headrace {
namespace {

/// One step on its reader's thread, where no rewrite has made a stage of it.
class StepIterator final : public Iterator {
 public:
  StepIterator(const Scope& scope, CursorReader& from)
      : scope_(scope), input_(scope.node->input(), scope, from), runner_({&scope, 1}) {}

  bool next(Element& out) override {
    const std::int64_t number = input_.sequence() + input_.division().rank.index;
    if (input_.read({&row_, 1}) == 0) return false;
    const Activity::Visit timed_by_the_runner(*scope_.activity, nullptr);
    runner_.apply(number, row_, out);
    return true;
  }

  void save(Cursor& to) const override { input_.save(to); }

 private:
  const Scope& scope_;
  RowInput input_;
  StepRunner runner_;
  Row row_;
};

class ChangedRows final : public RandomAccess {
 public:
  explicit ChangedRows(const Scope& scope)
      : scope_(scope), input_(open_random_access(scope.node->input(), scope)) {}

  std::int64_t count() const override { return input_->count(); }

  void read(std::span<const std::int64_t> indices, std::span<Row> out) const override {
    input_->read(indices, out);
    const Division& division = scope_.node->properties.division;
    StepRunner runner({&scope_, 1});
    Element result;
    change_good_rows(out, [&](std::size_t i) {
      runner.apply(division.sequence_after(0, indices[i]) + division.rank.index, out[i], result);
      swap(out[i].blank(), result);
    });
  }

 private:
  const Scope scope_;
  std::unique_ptr<RandomAccess> input_;
};

/// Runs `work`, and adds the field's name to any Error.
template <class Work>
void for_field(const std::string& name, Work work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", in_quotes(name), error.reason()));
  }
}

Schema infer_schema(const Schema& input, const FieldFinder& changed, const FieldStep& step) {
  if (!input.known()) return {};
  std::vector<Field> fields = input.fields();
  for (const std::size_t position : changed.positions()) {
    Field& field = fields[position];
    for_field(field.name, [&] { step.infer(field.dtype, field.shape); });
  }
  return step.knows_rank ? Schema(std::move(fields)) : Schema();
}

FieldFinder find_each_once(const Schema& schema, const std::vector<std::string>& names) {
  if (names.empty()) throw Error("name at least one field.");
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) throw Error(fmt::format("{} is named twice.", in_quotes(name)));
  }
  return {schema, names};
}

void change_fields(const FieldFinder& fields, const FieldStep& step, Element& row, Random& random) {
  fields.for_each(row, [&](std::size_t i, Tensor& tensor) {
    DType dtype = tensor.dtype();
    Shape shape = tensor.shape();
    for_field(fields.names()[i], [&] { step.infer(dtype, shape); });
    thread_local Tensor result;
    const auto apply = [&] { step.apply(tensor, result, random); };
    fields.names().size() == 1 ? apply() : for_field(fields.names()[i], apply);
    swap(tensor, result);
  });
}

decltype(Step::objection_if_annotated) objection_to_fields(const std::vector<std::string>& names,
                                                           const FieldStep& step) {
  if (!step.objection_if_annotated) return nullptr;
  return [names, object = step.objection_if_annotated](const Element& row) {
    std::optional<std::string> reason;
    for (const std::string& name : names) {
      for_field(name, [&] { reason = object(row[name]); });
      if (reason) return std::optional(fmt::format("{}: {}", in_quotes(name), *reason));
    }
    return reason;
  };
}

}  // namespace

Dataset add_step(const Dataset& input, Step step) {
  demand_no_offsets(step.name, input, step.rearranges);
  Definition definition{.name = step.name,
                        .arguments = std::move(step.arguments),
                        .inputs = {input},
                        .schema = step.schema,
                        .cardinality = input.cardinality(),
                        .traits = {.is_random = step.random,
                                   .trace = step.trace,
                                   .moves_annotations = step.moves_annotations,
                                   .is_stateless = true,
                                   .can_fail = true,
                                   .errors_keep_places = true,
                                   .can_go_on = true,
                                   .keeps_ranks_in_step = true},
                        .open = opens<StepIterator>()};
  if (step.max_parallel_calls == 0) definition.open_random_access = opens_by_index<ChangedRows>();
  definition.details = std::move(step);
  return Node::make(std::move(definition));
}

const Step* last_step(const Dataset& dataset) { return Node::of(dataset).details_if<Step>(); }

std::optional<std::string> name_before_last_step(const Dataset& dataset, const std::string& field) {
  if (last_step(dataset)->only_field) return field;
  const auto* picks = details_of_last_step<PicksFields>(dataset);
  if (picks == nullptr) return {};
  const std::vector<Field>& fields = dataset.schema().fields();
  const auto found = std::ranges::find(fields, field, &Field::name);
  if (found == fields.end()) return {};
  return Node::of(dataset).input().schema().fields()[picks->positions[found - fields.begin()]].name;
}

Dataset add_field_step(const Dataset& input, const FieldNames& fields, FieldStep step) {
  const std::vector<std::string>& names = fields.names;
  const FieldFinder changed =
      as_op(step.name, [&] { return find_each_once(input.schema(), names); });
  const auto trace = [random = step.random, names](FieldSet& unsteady, bool /*places_vary*/) {
    if (random) unsteady.names.insert(names.begin(), names.end());
  };
  FieldSet rearranged;
  if (!step.is_elementwise) {
    rearranged.names.insert(names.begin(), names.end());
  } else if (input.schema().known()) {
    step.details = ChangesValues{changed.positions(), step.apply, step.may_fail};
  }
  Arguments arguments = std::exchange(step.arguments, {});
  arguments.insert(arguments.begin(),
                   {"field", names.size() == 1 ? Setting(names[0]) : Setting(names)});
  return add_step(
      input,
      {.name = step.name,
       .arguments = std::move(arguments),
       .schema = as_op(step.name, [&] { return infer_schema(input.schema(), changed, step); }),
       .random = step.random,
       .trace = trace,
       .rearranges = std::move(rearranged),
       .change = std::bind_front(change_fields, changed, step),
       .objection_if_annotated = objection_to_fields(names, step),
       .only_field = names.size() == 1 ? std::optional(names[0]) : std::nullopt,
       .details = step.details});
}

}  // namespace headrace

#include <numeric>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/plan/late_decoding.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

Schema renamed_schema(const Schema& input, std::string_view from, std::string_view to) {
  if (!input.known()) return {};
  std::vector<Field> fields = input.fields();
  fields[&input[from] - input.fields().data()].name = to;
  return Schema(std::move(fields));
}

Names renamed_names(const Element& row, std::string_view from, std::string_view to) {
  std::vector<std::string> names(row.names().begin(), row.names().end());
  names[&row[from] - &row[0]] = to;
  return make_names(std::move(names));
}

}  // namespace

Dataset Dataset::rename(std::string_view field, std::string_view new_name) const {
  if (const auto* late = LateDecoding::of(*this))
    return late->rename(std::string(field), std::string(new_name));
  const Schema renamed = as_op("rename", [&] { return renamed_schema(schema(), field, new_name); });
  auto change = [names = renamed.known() ? names_of(renamed) : nullptr, from = std::string(field),
                 to = std::string(new_name)](Element& row, Random& /*random*/) {
    Internals::rename(row,
                      names && names->size() == row.size() ? names : renamed_names(row, from, to));
  };
  const auto trace = [from = std::string(field), to = std::string(new_name)](FieldSet& unsteady,
                                                                             bool) {
    if (unsteady.names.erase(from) > 0) unsteady.names.insert(to);
  };
  Step step{.name = "rename",
            .arguments = {{"field", field}, {"new_name", new_name}},
            .schema = renamed,
            .trace = trace,
            .rearranges = {.names = {std::string(field)}},
            .change = std::move(change)};
  if (renamed.known()) {
    PicksFields all{std::vector<std::size_t>(renamed.fields().size())};
    std::iota(all.positions.begin(), all.positions.end(), 0);
    step.details = std::move(all);
  }
  return add_step(*this, std::move(step));
}

const ByName rename_by_name("rename", [](const Dataset& input, const Call& call) {
  return input.rename(call.text("field"), call.text("new_name"));
});

}  // namespace headrace

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/plan/late_decoding.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

Dataset Dataset::select(const std::vector<std::string>& fields) const {
  if (const auto* late = LateDecoding::of(*this)) return late->select(fields);
  const Names names = as_op("select", [&] { return make_names(fields); });
  Step step{.name = "select", .arguments = {{"fields", fields}}};
  step.trace = [names](FieldSet& unsteady, bool /*places_vary*/) {
    std::erase_if(unsteady.names,
                  [&](const auto& name) { return std::ranges::count(*names, name) == 0; });
  };

  std::vector<std::size_t> known_positions;
  if (schema().known()) {
    known_positions = as_op("select", [&] { return find_fields(*names_of(schema()), fields); });
    std::vector<Field> kept;
    kept.reserve(known_positions.size());
    for (const std::size_t position : known_positions) kept.push_back(schema().fields()[position]);
    step.schema = Schema(std::move(kept));
    step.details = PicksFields{known_positions};
  }

  step.convert = [names, known_positions](Element& row, Element& out) {
    const auto is_there = [&](std::size_t position, const std::string& name) {
      return position < row.size() && row.names()[position] == name;
    };
    const bool is_as_known = std::ranges::equal(known_positions, *names, is_there);
    const auto found = is_as_known ? std::vector<std::size_t>() : find_fields(row.names(), *names);
    Internals::recycle(out, names);
    for (std::size_t i = 0; i < names->size(); ++i) {
      swap(out[i], row[is_as_known ? known_positions[i] : found[i]]);
    }
    Internals::row_origins(out).swap(Internals::row_origins(row));
  };
  return add_step(*this, std::move(step));
}

const ByName select_by_name("select", [](const Dataset& input, const Call& call) {
  return input.select(call.texts("fields"));
});

}  // namespace headrace

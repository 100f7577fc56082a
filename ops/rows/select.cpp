#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/plan/late_decoding.hpp"
#include "ops/plan/offsets.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

Dataset Dataset::select(const std::vector<std::string>& fields) const {
  if (const auto* late = LateDecoding::of(*this)) return late->select(fields);
  const Names names = as_op("select", [&] { return make_names(fields); });
  Step step{.name = "select", .arguments = {{"fields", fields}}, .rearranges = {}};
  step.trace = [kept = std::set(fields.begin(), fields.end())](FieldSet& unsteady,
                                                               bool /*places_vary*/) {
    std::erase_if(unsteady.names, [&](const std::string& name) { return !kept.contains(name); });
  };

  const FieldFinder picked = as_op("select", [&] { return FieldFinder(schema(), fields); });
  const bool is_ragged = properties_of(*this).is_ragged;
  if (schema().known()) {
    if (is_ragged) as_op("select", [&] { demand_whole_pairs(*names_of(schema()), fields); });
    std::vector<Field> kept;
    kept.reserve(fields.size());
    for (const std::size_t position : picked.positions())
      kept.push_back(schema().fields()[position]);
    step.schema = Schema(std::move(kept));
    step.details = PicksFields{picked.positions()};
  }

  step.convert = [names, picked, checks_pairs = is_ragged && !schema().known()](Element& row,
                                                                                Element& out) {
    if (checks_pairs) demand_whole_pairs(row.names(), *names);
    Internals::recycle(out, names);
    picked.for_each(row, [&](std::size_t i, Tensor& tensor) { swap(out[i], tensor); });
    Internals::row_origins(out).swap(Internals::row_origins(row));
  };
  return add_step(*this, std::move(step));
}

const ByName select_by_name("select", [](const Dataset& input, const Call& call) {
  return input.select(call.texts("fields"));
});

}  // namespace headrace

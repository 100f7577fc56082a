#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

template <class Change>
Dataset add_map(const Dataset& input, Change change, bool is_random, const MapOptions& options) {
  check_argument("map", "num_parallel_calls", options.num_parallel_calls, 0);
  auto change_and_check = [change = std::move(change), schema = options.schema](Element& row,
                                                                                Random& random) {
    change(row, random);
    conform(row, schema);
  };
  const auto trace = [is_random](FieldSet& unsteady, bool /*places_vary*/) {
    unsteady.all = is_random || !unsteady.empty();
  };
  return add_step(
      input,
      {.name = "map",
       .arguments = {option("random", is_random),
                     option("num_parallel_calls", options.num_parallel_calls, 0, Role::tuning),
                     declared(options.schema)},
       .schema = options.schema,
       .random = is_random,
       .max_parallel_calls = options.num_parallel_calls,
       .trace = trace,
       .rearranges = {},
       .change = std::move(change_and_check)});
}

}  // namespace

Dataset Dataset::map(std::function<void(Element&)> change, const MapOptions& options) const {
  return add_map(
      *this, [change = std::move(change)](Element& row, Random& /*random*/) { change(row); }, false,
      options);
}

Dataset Dataset::map(std::function<void(Element&, Random&)> change,
                     const MapOptions& options) const {
  return add_map(*this, std::move(change), true, options);
}

}  // namespace headrace

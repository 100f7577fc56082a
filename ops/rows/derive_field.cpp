#include "ops/rows/derive_field.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

bool is_used_up(const Derivation& derivation, const std::string& field) {
  return !derivation.keeps_sources && std::ranges::count(derivation.sources, field) > 0;
}

Schema derived_schema(const Schema& input, const Derivation& derivation) {
  if (!input.known()) return {};
  std::vector<Field> sources;
  sources.reserve(derivation.sources.size());
  for (const std::string& name : derivation.sources) sources.push_back(input[name]);
  std::vector<Field> fields = input.fields();
  std::erase_if(fields, [&](const Field& field) { return is_used_up(derivation, field.name); });
  fields.emplace_back(derivation.infer(sources)).name = derivation.into;
  return Schema(std::move(fields));
}

Names derived_names(const Element& row, const Derivation& derivation) {
  std::vector<std::string> names(row.names().begin(), row.names().end());
  std::erase_if(names, [&](const std::string& name) { return is_used_up(derivation, name); });
  names.push_back(derivation.into);
  return make_names(std::move(names));
}

}  // namespace

Dataset add_derivation(const Dataset& input, const Derivation& derivation) {
  const Schema schema =
      as_op(derivation.name, [&] { return derived_schema(input.schema(), derivation); });
  const auto trace = [derivation](FieldSet& unsteady, bool /*places_vary*/) {
    const bool is_unsteady = std::ranges::any_of(
        derivation.sources, [&](const std::string& name) { return unsteady.contains(name); });
    std::erase_if(unsteady.names, [&](const auto& name) { return is_used_up(derivation, name); });
    if (is_unsteady) unsteady.names.insert(derivation.into);
  };
  const auto convert = [derivation, known = input.schema(),
                        names = schema.known() ? names_of(schema) : nullptr](Element& row,
                                                                             Element& out) {
    const bool is_as_known =
        names && std::ranges::equal(row.names(), known.fields(), {}, {}, &Field::name);
    Internals::recycle(out, is_as_known ? names : derived_names(row, derivation));
    derivation.apply(row, out[out.size() - 1]);
    for (std::size_t from = 0, to = 0; from < row.size(); ++from) {
      if (!is_used_up(derivation, row.names()[from])) swap(out[to++], row[from]);
    }
    Internals::row_origins(out).swap(Internals::row_origins(row));
  };
  return add_step(input, {.name = derivation.name,
                          .arguments = derivation.arguments,
                          .schema = schema,
                          .trace = trace,
                          .convert = convert});
}

}  // namespace headrace

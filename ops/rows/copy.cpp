#include "ops/plan/by_name.hpp"
#include "ops/rows/derive_field.hpp"

namespace headrace {

Dataset Dataset::copy(std::string_view field, std::string_view new_name) const {
  return add_derivation(*this, {.name = "copy",
                                .arguments = {{"field", field}, {"new_name", new_name}},
                                .sources = {std::string(field)},
                                .keeps_sources = true,
                                .into = std::string(new_name),
                                .infer = [](std::span<const Field> sources) { return sources[0]; },
                                .apply = [](std::span<const Tensor* const> sources,
                                            Tensor& out) { out = *sources[0]; }});
}

const ByName copy_by_name("copy", [](const Dataset& input, const Call& call) {
  return input.copy(call.text("field"), call.text("new_name"));
});

}  // namespace headrace

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/step.hpp"

namespace headrace {

Dataset Dataset::select(const std::vector<std::string>& fields) const {
  const Names names = as_op("select", [&] { return make_names(fields); });
  const auto selected_schema = [&] {
    std::vector<Field> kept;
    kept.reserve(fields.size());
    for (const std::string& name : fields) kept.push_back(schema()[name]);
    return Schema(std::move(kept));
  };
  auto convert = [names](Element& row, Element& out) {
    Internals::recycle(out, names);
    for (std::size_t i = 0; i < names->size(); ++i) swap(out[i], row[(*names)[i]]);
    Internals::row_origins(out).swap(Internals::row_origins(row));
  };
  return add_step(*this, {.name = "select",
                          .arguments = quoted_list(fields),
                          .schema = schema().known() ? as_op("select", selected_schema) : Schema(),
                          .convert = std::move(convert)});
}

}  // namespace headrace

#include <fmt/core.h>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "ops/rows/step.hpp"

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
  const Schema renamed = as_op("rename", [&] { return renamed_schema(schema(), field, new_name); });
  auto change = [names = renamed.known() ? names_of(renamed) : nullptr, from = std::string(field),
                 to = std::string(new_name)](Element& row, Random& /*random*/) {
    Internals::rename(row,
                      names && names->size() == row.size() ? names : renamed_names(row, from, to));
  };
  return add_step(*this, {.name = "rename",
                          .arguments = fmt::format("{}, {}", in_quotes(field), in_quotes(new_name)),
                          .schema = renamed,
                          .change = std::move(change)});
}

}  // namespace headrace

#include <algorithm>
#include <set>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/fields.hpp"
#include "lib/core/ragged.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

void keep_first(std::int64_t length, Tensor& in, Tensor& out) {
  if (in.shape()[0] <= length) return swap(in, out);
  with_type(in.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::span<T> kept = out.reset<T>(with_first(length, without_first(in.shape())));
    std::ranges::move(in.values<T>().first(kept.size()), kept.begin());
  });
}

void check_none_is_nested(const Schema& schema, const std::vector<std::string>& fields) {
  std::set<std::string_view> names;
  for (const Field& field : schema.fields()) names.insert(field.name);
  for (const std::string& field : fields) {
    if (!names.contains(row_lengths_name(field, 0))) continue;
    throw Error(
        "truncate",
        fmt::format("{} would no longer fit its row lengths. Leave those out with select().",
                    in_quotes(field)));
  }
}

}  // namespace

Dataset Dataset::truncate(const FieldNames& fields, std::int64_t length) const {
  check_argument("truncate", "length", length, 0);
  if (properties_of(*this).is_batched) {
    throw Error("truncate", "this would cut rows off each batch. Truncate before batching.");
  }
  check_none_is_nested(schema(), fields.names);
  const auto infer = [length](DType& /*dtype*/, Shape& shape) {
    if (shape.rank() == 0) throw Error("a scalar has no length to cut.");
    shape[0] = std::min(shape[0], length);
  };
  const auto apply = [length](Tensor& in, Tensor& out, Random& /*random*/) {
    keep_first(length, in, out);
  };
  FieldStep step{
      .name = "truncate", .arguments = {{"length", length}}, .infer = infer, .apply = apply};
  const FieldFinder lists = as_op("truncate", [&] { return FieldFinder(schema(), fields.names); });
  if (schema().known()) step.details = CutsLists{lists.positions(), length};
  return add_field_step(*this, fields, std::move(step));
}

const ByName truncate_by_name("truncate", [](const Dataset& input, const Call& call) {
  return input.truncate(call.texts("field"), call.integer("length"));
});

}  // namespace headrace

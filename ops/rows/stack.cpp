#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/derive_field.hpp"

namespace headrace {
namespace {

[[noreturn]] void refuse_to_stack(const Field& a, const Field& b) {
  throw Error(fmt::format("the fields need one type and shape, but {} is {}{} and {} is {}{}.",
                          in_quotes(a.name), a.dtype, a.shape, in_quotes(b.name), b.dtype,
                          b.shape));
}

Field stacked_field(std::span<const Field> sources) {
  Field all = sources[0];
  for (const Field& source : sources) {
    if (source.dtype != all.dtype || !may_match(source.shape, all.shape))
      refuse_to_stack(all, source);
    for (std::size_t axis = 0; axis < all.shape.rank(); ++axis) {
      if (all.shape[axis] == Shape::varies) all.shape[axis] = source.shape[axis];
    }
  }
  all.shape = with_last(all.shape, std::ssize(sources));
  return all;
}

void stack_values(const std::vector<std::string>& names, std::span<const Tensor* const> sources,
                  Tensor& out) {
  const Tensor& first = *sources[0];
  out.reset(first.dtype(), with_last(first.shape(), std::ssize(names)));
  for (std::size_t column = 0; column < names.size(); ++column) {
    const Tensor& source = *sources[column];
    if (source.dtype() != first.dtype() || source.shape() != first.shape()) {
      refuse_to_stack({names[0], first.dtype(), first.shape()},
                      {names[column], source.dtype(), source.shape()});
    }
    with_type(first.dtype(), [&]<class T>(std::type_identity<T>) {
      const std::span<const T> from = source.values<T>();
      const std::span<T> to = out.values<T>();
      for (std::size_t i = 0; i < from.size(); ++i) to[i * names.size() + column] = from[i];
    });
  }
}

}  // namespace

Dataset Dataset::stack(const std::vector<std::string>& fields, std::string_view into) const {
  if (fields.empty()) throw Error("stack", "it needs at least one field.");
  return add_derivation(*this, {.name = "stack",
                                .arguments = {{"fields", fields}, {"into", into}},
                                .sources = fields,
                                .into = std::string(into),
                                .infer = stacked_field,
                                .apply = std::bind_front(stack_values, fields)});
}

const ByName stack_by_name("stack", [](const Dataset& input, const Call& call) {
  return input.stack(call.texts("fields"), call.text("into"));
});

}  // namespace headrace

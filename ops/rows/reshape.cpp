#include <fmt/format.h>

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

/// The position of the dimension that varies, or the rank if none does.
std::size_t open_axis_of(const Shape& shape) {
  return std::ranges::find(shape, Shape::varies) - shape.begin();
}

/// The product of the dimensions that are given.
std::int64_t fixed_size_of(Shape shape) {
  if (const std::size_t open = open_axis_of(shape); open < shape.rank()) shape[open] = 1;
  return static_cast<std::int64_t>(size_of(shape));
}

Shape fitted_to(const Shape& old, Shape wanted) {
  if (open_axis_of(old) < old.rank()) return wanted;
  const std::int64_t values = fixed_size_of(old);
  if (const std::size_t open = open_axis_of(wanted); open < wanted.rank()) {
    const std::int64_t others = fixed_size_of(wanted);
    if (values % others == 0) wanted[open] = values / others;
  }
  if (open_axis_of(wanted) == wanted.rank() && fixed_size_of(wanted) == values) return wanted;
  throw Error(fmt::format("the shape {} does not fit the {} of {}.", wanted,
                          counted(values, "value"), old));
}

}  // namespace

Dataset Dataset::reshape(std::string_view field, const Shape& shape) const {
  const auto open_axes = std::ranges::count(shape, Shape::varies);
  if (open_axes > 1 ||
      (as_op("reshape", [&] { return fixed_size_of(shape); }) == 0 && open_axes > 0)) {
    throw Error("reshape", fmt::format("{} is not clear: only one dimension may be left open, and "
                                       "then no other may be 0.",
                                       shape));
  }
  const auto infer = [shape](DType& /*dtype*/, Shape& old) { old = fitted_to(old, shape); };
  const auto apply = [shape](Tensor& in, Tensor& out, Random& /*random*/) {
    in.reshape(shape);
    swap(in, out);
  };
  return add_field_step(
      *this, field,
      {.name = "reshape", .arguments = {{"shape", shape}}, .infer = infer, .apply = apply});
}

const ByName reshape_by_name("reshape", [](const Dataset& input, const Call& call) {
  return input.reshape(call.text("field"), call.shape("shape"));
});

}  // namespace headrace

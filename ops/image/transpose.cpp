#include "ops/image/transpose.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "lib/core/values.hpp"
#include "lib/image/rearrange.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

Dataset Dataset::transpose(std::string_view field, const std::vector<int>& perm) const {
  const std::vector<std::size_t> order(perm.begin(), perm.end());
  std::vector<std::size_t> axes(order.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(order, axes)) {
    throw Error("transpose",
                fmt::format("{} must have each number from 0 to {} once.", perm, axes.size() - 1));
  }
  const auto infer = [order](DType& dtype, Shape& shape) {
    if (dtype == DType::string || shape.rank() != order.size()) {
      throw Error(fmt::format("it takes numbers with {} dimensions, not {}{}.", order.size(), dtype,
                              shape));
    }
    const Shape before = shape;
    for (std::size_t axis = 0; axis < order.size(); ++axis) shape[axis] = before[order[axis]];
  };
  const auto apply = [order](Tensor& in, Tensor& out, Random&) {
    image::permute_axes(in, order, out);
  };
  return add_field_step(*this, field,
                        {.name = "transpose",
                         .arguments = {{"perm", perm}},
                         .infer = infer,
                         .apply = apply,
                         .details = Transposition{order}});
}

const ByName transpose_by_name("transpose", [](const Dataset& input, const Call& call) {
  return input.transpose(call.text("field"), call.small_integers("perm"));
});

}  // namespace headrace

#include "ops/image/class_shares.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"

namespace headrace {
namespace {

bool holds_class_numbers(DType dtype, const Shape& shape) {
  return is_integer(dtype) && (shape.rank() == 1 || may_match(shape, {Shape::varies, 1}));
}

}  // namespace

Field ClassShares::field_after(DType dtype, const Shape& shape) const {
  const bool holds_shares = dtype != DType::string && may_match(shape, {Shape::varies, classes});
  if (holds_shares || holds_class_numbers(dtype, shape)) {
    return {field, DType::float32, {shape[0], classes}};
  }
  throw Error(
      fmt::format("{}: labels are integers of shape [batch], or shares of shape [batch, {}], "
                  "not {}{}.{}",
                  in_quotes(field), classes, dtype, shape,
                  shape.rank() == 0 ? " Call it after batching." : ""));
}

void ClassShares::make(Element& batch) const {
  Tensor& labels = batch[field];
  const Shape shape = field_after(labels.dtype(), labels.shape()).shape;
  Tensor shares;
  if (holds_class_numbers(labels.dtype(), labels.shape())) {
    Tensor numbers;
    convert_values(labels, DType::int64, numbers);
    shares = Tensor(DType::float32, shape);
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      const std::int64_t number = numbers.values<std::int64_t>()[row];
      if (number < 0 || number >= classes) {
        throw Error(
            op,
            fmt::format("{}: the label is {}, but with num_classes {} they go from 0 to {}.",
                        in_quotes(field), number, classes, classes - 1),
            Internals::origin_of_row(batch, row));
      }
      shares.values<float>()[row * classes + number] = 1;
    }
  } else {
    convert_values(labels, DType::float32, shares);
  }
  const double for_all = smoothing / static_cast<double>(classes);
  for (float& share : shares.values<float>()) {
    share = static_cast<float>(share * (1 - smoothing) + for_all);
  }
  swap(labels, shares);
}

}  // namespace headrace

#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"
#include "record/example/tensor_proto.hpp"

namespace headrace {
namespace {

/// For one field. A message of a few bytes could otherwise ask for any amount of memory.
constexpr std::size_t most_implied_bytes = 64'000'000;

void parse_one_tensor(const std::string& message, DType dtype, const std::optional<Shape>& shape,
                      std::size_t most_implied, Tensor& out) {
  parse_tensor_proto(message, dtype, most_implied, out);
  if (!shape || may_match(out.shape(), *shape)) return;
  throw Error(fmt::format("the tensor has the shape {}, not {}.", out.shape(), *shape));
}

void parse_tensors(const Tensor& in, DType dtype, const std::optional<Shape>& shape, Tensor& out) {
  const std::span<const std::string> messages = in.values<std::string>();
  if (in.shape().rank() == 0)
    return parse_one_tensor(messages[0], dtype, shape, most_implied_bytes, out);
  if (messages.empty())
    return out.reset(dtype, joined(in.shape(), with_none_where_it_varies(shape.value_or(Shape()))));

  // All are checked before memory is taken for so many of the first one's size.
  std::vector<Tensor> tensors(messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i) {
    parse_one_tensor(messages[i], dtype, shape, most_implied_bytes / messages.size(), tensors[i]);
    if (tensors[i].shape() == tensors[0].shape()) continue;
    throw Error(
        fmt::format("tensor {} has the shape {}, but the first has {}, so they cannot be stacked.",
                    i, tensors[i].shape(), tensors[0].shape()));
  }
  out.reset(dtype, joined(in.shape(), tensors[0].shape()));
  const std::size_t size = tensors[0].size();
  for (std::size_t i = 0; i < tensors.size(); ++i) copy_values(tensors[i], 0, size, out, i * size);
}

}  // namespace

Dataset Dataset::parse_tensor(std::string_view field, DType dtype,
                              const ParseTensorOptions& options) const {
  const auto infer = [dtype, each = options.shape.value_or(Shape())](DType& type, Shape& shape) {
    if (type != DType::string) throw Error(fmt::format("this needs strings, not {}.", type));
    type = dtype;
    shape = joined(shape, each);
  };
  const auto apply = [dtype, options](Tensor& in, Tensor& out, Random& /*random*/) {
    parse_tensors(in, dtype, options.shape, out);
  };
  return add_field_step(*this, field,
                        {.name = "parse_tensor",
                         .arguments = {{"dtype", dtype}, option("shape", options.shape)},
                         .infer = infer,
                         .apply = apply,
                         .knows_rank = options.shape.has_value()});
}

const ByName parse_tensor_by_name("parse_tensor", [](const Dataset& input, const Call& call) {
  return input.parse_tensor(
      call.text("field"), call.dtype("dtype"),
      {.shape = call.has("shape") ? std::optional(call.shape("shape")) : std::nullopt});
});

}  // namespace headrace

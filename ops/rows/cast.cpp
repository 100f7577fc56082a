#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

Dataset Dataset::cast(const FieldNames& fields, DType dtype) const {
  const auto infer = [dtype](DType& type, Shape& /*shape*/) {
    if ((type == DType::string) != (dtype == DType::string)) {
      throw Error(
          fmt::format("{} does not convert to {}. For strings there are decode_raw, unicode_decode "
                      "and lookup.",
                      type, dtype));
    }
    type = dtype;
  };
  const auto apply = [dtype](Tensor& in, Tensor& out, Random& /*random*/) {
    in.dtype() == dtype ? swap(in, out) : convert_values(in, dtype, out);
  };
  return add_field_step(*this, fields,
                        {.name = "cast",
                         .arguments = {{"dtype", dtype}},
                         .infer = infer,
                         .apply = apply,
                         .is_elementwise = true});
}

const ByName cast_by_name("cast", [](const Dataset& input, const Call& call) {
  return input.cast(call.texts("field"), call.dtype("dtype"));
});

}  // namespace headrace

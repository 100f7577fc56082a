#include "ops/image/colour_step.hpp"

#include <fmt/format.h>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "ops/image/about_field.hpp"
#include "ops/image/checks.hpp"
#include "ops/image/moved_fields.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

void require_colours(DType dtype, const Shape& shape) {
  if (dtype != DType::uint8) {
    throw Error(fmt::format("it takes uint8, not {}. Call it before normalize or cast.", dtype));
  }
  const std::int64_t channels = image::channels_of_image(shape);
  // A stack without frames does not know its channels.
  if (channels == 1 || channels == 3 || channels <= 0) return;
  throw Error(
      fmt::format("it takes 1 or 3 channels as the last dimension, not {}. {}", shape,
                  channels <= 4 ? "Give decode_image the channels." : "Call it before transpose."));
}

image::Layout require_layout(const Shape& shape, std::optional<bool> channels_first) {
  if (const auto layout = image::layout_of(shape, channels_first)) return *layout;
  throw Error(fmt::format("it cannot tell where {} has its channels. Give channels_first.", shape));
}

void check_within(std::string_view op, std::string_view name, double value, double lowest,
                  double highest) {
  if (value >= lowest && value <= highest) return;
  throw Error(op, fmt::format("{} must be from {} to {}, not {}.", name, lowest, highest, value));
}

Dataset add_colour_step(const Dataset& input, const FieldNames& images, ColourStep step) {
  const MovedFields fields{images.names};
  fields.check(step.name);
  if (step.probability) check_within(step.name, "probability", *step.probability, 0, 1);

  const auto shape_after = [infer = step.infer, is_batch = properties_of(input).is_batched](
                               const std::string& name, DType dtype, Shape shape) {
    about_field(name, [&] {
      image::require_frames(dtype, shape, is_batch);
      infer(dtype, shape);
    });
    return shape;
  };
  const auto schema_after = [&](const Schema& schema) {
    if (!schema.known()) return Schema();
    std::vector<Field> all = schema.fields();
    for (const std::string& name : images.names) {
      Field& field = all[&schema[name] - schema.fields().data()];
      field.shape = shape_after(name, field.dtype, field.shape);
    }
    return Schema(std::move(all));
  };
  const auto change = [step, shape_after, names = images.names](Element& row, Random& random) {
    const bool is_chosen = !step.probability || random.uniform() < *step.probability;
    for (const std::string& name : names) {
      Tensor& image = row[name];
      shape_after(name, image.dtype(), image.shape());
      if (is_chosen) step.change(image, random);
    }
  };
  const bool is_random = step.probability.has_value();
  const auto trace = [is_random, names = images.names](FieldSet& unsteady, bool) {
    if (is_random) unsteady.names.insert(names.begin(), names.end());
  };
  return add_step(input, {.name = step.name,
                          .arguments = fields.around(step.arguments),
                          .schema = as_op(step.name, [&] { return schema_after(input.schema()); }),
                          .random = is_random,
                          .trace = trace,
                          .change = change,
                          .only_field = images.names.size() == 1 ? std::optional(images.names[0])
                                                                 : std::nullopt});
}

}  // namespace headrace

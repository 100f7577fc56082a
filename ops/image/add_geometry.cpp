#include "ops/image/add_geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/base/checks.hpp"
#include "lib/base/text.hpp"
#include "ops/image/checks.hpp"
#include "ops/image/decode_image.hpp"
#include "ops/image/mover.hpp"
#include "ops/image/transpose.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

/// Whether a transpose() has put the field's channels before its height and width. It looks back as
/// far as a step that may have made the field anew, such as map().
bool has_channels_first(const Dataset& dataset, const std::string& field) {
  const Node& node = Node::of(dataset);
  const Step* step = last_step(dataset);
  if (step == nullptr) {
    return node.inputs.size() == 1 && !node.traits.opens_datasets &&
           has_channels_first(node.input(), field);
  }
  const auto* moved = std::any_cast<Transposition>(&step->details);
  if (moved == nullptr || step->only_field != field) {
    const std::optional<std::string> name = name_before_last_step(dataset, field);
    return name && has_channels_first(node.input(), *name);
  }
  const std::size_t rank = moved->order.size();
  return rank >= 3 && std::ranges::equal(std::span(moved->order).last(3),
                                         std::array{rank - 1, rank - 3, rank - 2});
}

void check_channels_are_last(const Dataset& input, const Geometry& geometry) {
  for (const std::string& field : geometry.fields.all()) {
    if (!has_channels_first(input, field)) continue;
    throw Error(geometry.name, fmt::format("{} has its channels first, where they would pass for "
                                           "its height. Call transpose after this op.",
                                           in_quotes(field)));
  }
}

Arguments all_arguments_of(const Geometry& geometry) {
  Arguments arguments = geometry.arguments;
  const Interpolation method = geometry.sampling.value_or(image::Sampling()).method;
  arguments.insert(arguments.end(),
                   {option("method", Word{image::name_of(method)},
                           Word{image::name_of(Interpolation::bilinear)}),
                    option("allow_reduced_decoding", geometry.allow_reduced_decoding),
                    option("value", geometry.value), option("mask_value", geometry.mask_value)});
  return geometry.fields.around(std::move(arguments));
}

/// Each field's result may depend on the size of any image, and on the boxes.
Trace trace_of(const Geometry& geometry) {
  return [names = geometry.fields.all(), random = geometry.random](FieldSet& unsteady, bool) {
    const auto is_unsteady = [&](const std::string& name) { return unsteady.contains(name); };
    if (random || std::ranges::any_of(names, is_unsteady)) {
      unsteady.names.insert(names.begin(), names.end());
    }
  };
}

Step step_of(const Dataset& input, const Geometry& geometry, const Mover& mover) {
  return {.name = geometry.name,
          .arguments = all_arguments_of(geometry),
          .schema = as_op(geometry.name, [&] { return mover.schema_after(input.schema()); }),
          .random = geometry.random,
          .trace = trace_of(geometry),
          .moves_annotations = !geometry.fields.boxes.empty() || !geometry.fields.masks.empty(),
          .change_for_several = std::bind_front(&Mover::move, mover)};
}

}  // namespace

Dataset add_geometry(const Dataset& input, Geometry geometry) {
  geometry.fields.check(geometry.name);
  check_channels_are_last(input, geometry);
  const auto shared = std::make_shared<const Geometry>(std::move(geometry));
  // That changes pixels, so it is part of the plan and no rewrite.
  if (shared->allow_reduced_decoding) {
    if (const auto decoding = add_geometry_that_decodes(input, shared)) return *decoding;
  }
  Step step = step_of(input, *shared, Mover(shared, properties_of(input).is_batched, {}));
  step.details = MovesPixels{shared};
  return add_step(input, std::move(step));
}

std::optional<Dataset> add_geometry_that_decodes(const Dataset& input,
                                                 const std::shared_ptr<const Geometry>& geometry) {
  const Word part{geometry->decodes_only_the_crop ? "only the crop" : "reduced"};
  Dataset encoded = input;
  std::vector<std::optional<image::Decoding>> decodings;
  for (const std::string& field : geometry->fields.images) {
    const std::optional<PutOffDecoding> put_off = put_off_decoding(encoded, field, part);
    decodings.push_back(put_off ? std::optional(put_off->decoding) : std::nullopt);
    if (put_off) encoded = put_off->dataset;
  }
  if (&Node::of(encoded) == &Node::of(input)) return {};
  const Mover mover(geometry, properties_of(input).is_batched, std::move(decodings));
  return add_step(encoded, step_of(input, *geometry, mover));
}

}  // namespace headrace

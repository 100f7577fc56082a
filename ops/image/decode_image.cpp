#include "ops/image/decode_image.hpp"

#include <fmt/format.h>

#include "lib/base/checks.hpp"
#include "lib/core/values.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

static_assert(DecodeImageOptions().max_pixels == image::max_pixels);

void check_decode_options(const DecodeImageOptions& options) {
  const auto refuse = [](const std::string& reason) { throw Error("decode_image", reason); };
  if (options.channels < 0 || options.channels > 4) {
    refuse(fmt::format("channels must be from 0 to 4, not {}.", options.channels));
  }
  if (options.max_pixels < 1) {
    refuse(fmt::format("max_pixels must be positive, not {}.", options.max_pixels));
  }
  if (options.dtype != DType::uint8 && options.dtype != DType::uint16) {
    refuse(fmt::format("dtype must be uint8 or uint16, not {}. Call normalize or cast afterwards.",
                       options.dtype));
  }
  check_argument("decode_image", "height", options.height, 0, INT32_MAX);
  check_argument("decode_image", "width", options.width, 0, INT32_MAX);
  if (options.palette_indices && options.channels > 1) {
    refuse(fmt::format("palette_indices gives one channel, not {}.", options.channels));
  }
}

image::Decoding decoding_for(const DecodeImageOptions& options) {
  return {.channels = options.channels,
          .apply_orientation = options.apply_orientation.value_or(true),
          .pixel_limit = options.max_pixels,
          .dtype = options.dtype,
          .palette_indices = options.palette_indices,
          .discard_alpha = options.discard_alpha,
          .size = {options.height, options.width}};
}

std::optional<std::string> doubt_about_orientation(const image::Decoding& decoding,
                                                   const Tensor& files) {
  if (!image::EncodedFrames(files, decoding).is_turned()) return {};
  return "its EXIF data says to turn the image, and the boxes or masks may be for either way up. "
         "Set "
         "apply_orientation to false if they lie on the pixels as stored, as in TensorFlow's "
         "datasets, or to true if they were drawn on the upright image.";
}

/// The step, with all but its `apply`.
FieldStep describe_decoding(const DecodeImageOptions& options) {
  const image::Decoding decoding = decoding_for(options);
  const auto infer = [decoding](DType& dtype, Shape& shape) {
    if (dtype != DType::string) {
      throw Error(fmt::format("it takes the bytes of image files, not {}{}.", dtype, shape));
    }
    const int channels = decoding.palette_indices ? 1 : decoding.channels;
    dtype = decoding.dtype;
    for (const std::int64_t size :
         {decoding.size.height, decoding.size.width, std::int64_t{channels}}) {
      shape = with_last(shape, size == 0 ? Shape::varies : size);
    }
  };
  FieldStep step{
      .name = "decode_image",
      .arguments = {option("channels", decoding.channels),
                    option("apply_orientation", options.apply_orientation),
                    option("max_pixels", decoding.pixel_limit, image::max_pixels),
                    option("dtype", decoding.dtype, DType::uint8),
                    option("palette_indices", decoding.palette_indices),
                    option("discard_alpha", decoding.discard_alpha),
                    option("height", decoding.size.height), option("width", decoding.size.width)},
      .infer = infer};
  if (!options.apply_orientation.has_value()) {
    step.objection_if_annotated = std::bind_front(doubt_about_orientation, decoding);
  }
  return step;
}

}  // namespace

Dataset Dataset::decode_image(std::string_view field, const DecodeImageOptions& options) const {
  check_decode_options(options);
  FieldStep step = describe_decoding(options);
  step.apply = [decoding = decoding_for(options)](Tensor& in, Tensor& out, Random&) {
    image::decode_frames(in, decoding, out);
  };
  step.details = options;
  return add_field_step(*this, field, std::move(step));
}

std::optional<PutOffDecoding> put_off_decoding(const Dataset& dataset, const std::string& field,
                                               const Word& part) {
  const Step* last = last_step(dataset);
  if (last == nullptr) return {};
  const Dataset& input = Node::of(dataset).input();
  if (last->only_field == field) {
    const auto* options = std::any_cast<DecodeImageOptions>(&last->details);
    if (options == nullptr) return {};
    FieldStep step = describe_decoding(*options);
    step.arguments.insert(step.arguments.begin(), {"part", part});
    step.apply = [](Tensor& in, Tensor& out, Random&) { swap(in, out); };
    return PutOffDecoding{add_field_step(input, field, std::move(step)), decoding_for(*options)};
  }

  const std::optional<std::string> name_before = name_before_last_step(dataset, field);
  if (!name_before) return {};
  std::optional<PutOffDecoding> result = put_off_decoding(input, *name_before, part);
  if (result) {
    Step again = *last;
    again.arguments = Node::of(dataset).arguments;
    result->dataset = add_step(result->dataset, std::move(again));
  }
  return result;
}

const ByName decode_image_by_name("decode_image", [](const Dataset& input, const Call& call) {
  return input.decode_image(call.text("field"),
                            {.channels = call.small_integer("channels"),
                             .apply_orientation = call.flag_if_given("apply_orientation"),
                             .max_pixels = call.integer("max_pixels"),
                             .dtype = call.dtype("dtype"),
                             .palette_indices = call.flag("palette_indices"),
                             .discard_alpha = call.flag("discard_alpha"),
                             .height = call.integer("height"),
                             .width = call.integer("width")});
});

}  // namespace headrace

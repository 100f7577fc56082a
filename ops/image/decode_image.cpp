#include "ops/image/decode_image.hpp"

#include <fmt/format.h>

#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

static_assert(DecodeImageOptions().max_pixels == image::max_pixels);

FieldStep describe_decoding(const image::Decoding& decoding) {
  const auto infer = [channels = decoding.channels](DType& dtype, Shape& shape) {
    if (dtype != DType::string || shape.rank() != 0) {
      throw Error(fmt::format("it takes one string of PNG or JPEG bytes, not {}{}.", dtype, shape));
    }
    dtype = DType::uint8;
    shape = {Shape::varies, Shape::varies, channels == 0 ? Shape::varies : channels};
  };
  return {.name = "decode_image",
          .arguments = {option("channels", decoding.channels),
                        option("apply_orientation", decoding.apply_orientation, true),
                        option("max_pixels", decoding.pixel_limit, image::max_pixels)},
          .infer = infer};
}

Dataset Dataset::decode_image(std::string_view field, const DecodeImageOptions& options) const {
  const int channels = options.channels;
  if (channels < 0 || channels > 4) {
    throw Error("decode_image", fmt::format("channels must be from 0 to 4, not {}.", channels));
  }
  if (options.max_pixels < 1) {
    throw Error("decode_image",
                fmt::format("max_pixels must be positive, not {}.", options.max_pixels));
  }
  const image::Decoding decoding{channels, options.apply_orientation, options.max_pixels};
  FieldStep step = describe_decoding(decoding);
  step.apply = [decoding](Tensor& in, Tensor& out, Random&) {
    image::decode(in.item<std::string>(), decoding, out);
  };
  step.details = DecodesImage{std::string(field), decoding};
  return add_field_step(*this, field, std::move(step));
}

const ByName decode_image_by_name("decode_image", [](const Dataset& input, const Call& call) {
  return input.decode_image(call.text("field"),
                            {.channels = call.small_integer("channels"),
                             .apply_orientation = call.flag("apply_orientation"),
                             .max_pixels = call.integer("max_pixels")});
});

}  // namespace headrace

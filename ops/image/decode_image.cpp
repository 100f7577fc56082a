#include <fmt/core.h>

#include "lib/image/codec.hpp"
#include "lib/values.hpp"
#include "ops/step.hpp"

namespace headrace {

static_assert(DecodeImageOptions().max_pixels == image::max_pixels);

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

  const auto infer = [channels](DType& dtype, Shape& shape) {
    if (dtype != DType::string || shape.rank() != 0) {
      throw Error(fmt::format("it takes one string of PNG or JPEG bytes, not {}{}.", dtype, shape));
    }
    dtype = DType::uint8;
    shape = {Shape::varies, Shape::varies, channels == 0 ? Shape::varies : channels};
  };
  const auto apply = [decoding](Tensor& in, Tensor& out, Random&) {
    image::decode(in.item<std::string>(), decoding, out);
  };
  const std::string arguments =
      fmt::format("channels={}, apply_orientation={}, max_pixels={}", channels,
                  options.apply_orientation, options.max_pixels);
  return add_field_step(
      *this, field,
      {.name = "decode_image", .arguments = arguments, .infer = infer, .apply = apply});
}

}  // namespace headrace

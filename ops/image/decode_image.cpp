#include "ops/image/decode_image.hpp"

#include <fmt/core.h>

#include "lib/core/values.hpp"
#include "lib/image/codec.hpp"
#include "ops/rows/step.hpp"

namespace headrace {
namespace {

static_assert(DecodeImageOptions().max_pixels == image::max_pixels);

struct DecodesImage {
  std::string field;
  image::Decoding decoding;
};

/// All but `apply`.
FieldStep describe_decoding(const image::Decoding& decoding) {
  const auto infer = [channels = decoding.channels](DType& dtype, Shape& shape) {
    if (dtype != DType::string || shape.rank() != 0) {
      throw Error(fmt::format("it takes one string of PNG or JPEG bytes, not {}{}.", dtype, shape));
    }
    dtype = DType::uint8;
    shape = {Shape::varies, Shape::varies, channels == 0 ? Shape::varies : channels};
  };
  return {
      .name = "decode_image",
      .arguments = fmt::format("channels={}, apply_orientation={}, max_pixels={}",
                               decoding.channels, decoding.apply_orientation, decoding.pixel_limit),
      .infer = infer};
}

}  // namespace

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

std::optional<Dataset> decoding_only_a_box(const Dataset& decoded, std::string_view field,
                                           const DrawBox& draw) {
  const auto* last = details_of_last_step<DecodesImage>(decoded);
  if (last == nullptr || last->field != field) return {};
  FieldStep step = describe_decoding(last->decoding);
  step.random = true;
  step.apply = [decoding = last->decoding, draw](Tensor& in, Tensor& out, Random& random) {
    const auto choose = [&](const image::Size& whole) { return draw(whole, random); };
    image::decode_box(in.item<std::string>(), decoding, choose, out);
  };
  return add_field_step(Node::of(decoded).op.inputs.front(), field, std::move(step));
}

}  // namespace headrace

// decode_image and then a random crop: the decoder makes the crop's draws, and skips what lies
// outside the box.

#include "ops/image/decode_image.hpp"
#include "ops/image/random_resized_crop.hpp"
#include "ops/rewrites/rules.hpp"

namespace headrace {

std::optional<Dataset> decode_only_the_crop(const Dataset& dataset) {
  const auto* crop = details_of_last_step<CropsAtRandom>(dataset);
  if (crop == nullptr) return {};
  const Dataset& decoded = Node::of(dataset).input();
  const auto* decode = details_of_last_step<DecodesImage>(decoded);
  if (decode == nullptr || decode->field != crop->field) return {};

  FieldStep step = describe_decoding(decode->decoding);
  step.arguments.insert(step.arguments.begin(), {"part", Word{"only the crop"}});
  step.random = true;
  step.apply = [decoding = decode->decoding, draw = crop->draw](Tensor& in, Tensor& out,
                                                                Random& random) {
    const auto choose = [&](const image::Size& whole) { return draw(whole, random); };
    image::decode_box(in.item<std::string>(), decoding, choose, out);
  };
  const Dataset cropped = add_field_step(Node::of(decoded).input(), crop->field, std::move(step));
  return add_field_step(cropped, crop->field, crop->after_crop);
}

}  // namespace headrace

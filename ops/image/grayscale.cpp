#include <fmt/format.h>

#include "lib/image/colour.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {

Dataset Dataset::rgb_to_grayscale(const FieldNames& images, const GrayscaleOptions& options) const {
  const int channels = options.channels;
  if (channels != 1 && channels != 3) {
    throw Error("rgb_to_grayscale", fmt::format("channels must be 1 or 3, not {}.", channels));
  }
  const auto infer = [channels](DType dtype, Shape& shape) {
    require_colours(dtype, shape);
    shape[shape.rank() - 1] = channels;
  };
  const auto change = [channels](Tensor& image, Random /*random*/) {
    thread_local Tensor grey;
    image::to_grey(image, channels, grey);
    swap(image, grey);
  };
  return add_colour_step(*this, images,
                         {.name = "rgb_to_grayscale",
                          .arguments = {option("channels", channels, 1)},
                          .infer = infer,
                          .change = change});
}

Dataset Dataset::random_grayscale(const FieldNames& images,
                                  const RandomGrayscaleOptions& options) const {
  const RandomGrayscaleOptions usual;
  return add_colour_step(
      *this, images,
      {.name = "random_grayscale",
       .arguments = {option("probability", options.probability, usual.probability)},
       .probability = options.probability,
       .change = [](Tensor& image, Random /*random*/) { image::remove_colour(image); }});
}

const ByName rgb_to_grayscale_by_name("rgb_to_grayscale", [](const Dataset& input,
                                                             const Call& call) {
  return input.rgb_to_grayscale(call.texts("field"), {.channels = call.small_integer("channels")});
});

const ByName random_grayscale_by_name("random_grayscale", [](const Dataset& input,
                                                             const Call& call) {
  return input.random_grayscale(call.texts("field"), {.probability = call.number("probability")});
});

}  // namespace headrace

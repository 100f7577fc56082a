#include "lib/image/colour.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {

Dataset Dataset::random_solarize(const FieldNames& images,
                                 const RandomSolarizeOptions& options) const {
  const double threshold = options.threshold;
  check_within("random_solarize", "threshold", threshold, 0, 256);
  if (threshold > 0 && threshold < 1) {
    throw Error("random_solarize", "threshold is a value of uint8, so give 128 for one half.");
  }
  const RandomSolarizeOptions usual;
  return add_colour_step(
      *this, images,
      {.name = "random_solarize",
       .arguments = {option("threshold", threshold, usual.threshold),
                     option("probability", options.probability, usual.probability)},
       .probability = options.probability,
       .change = [threshold](Tensor& image, Random /*random*/) {
         image::solarize(image, threshold);
       }});
}

const ByName random_solarize_by_name("random_solarize", [](const Dataset& input, const Call& call) {
  return input.random_solarize(call.texts("field"), {.threshold = call.number("threshold"),
                                                     .probability = call.number("probability")});
});

}  // namespace headrace

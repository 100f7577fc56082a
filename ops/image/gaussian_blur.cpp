#include <fmt/format.h>

#include <cmath>

#include "lib/core/values.hpp"
#include "lib/image/blur.hpp"
#include "ops/image/checks.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {
namespace {

void check_blur_options(const GaussianBlurOptions& options) {
  constexpr double largest_sigma = 100;
  if (options.kernel_size < 0 || (options.kernel_size > 0 && options.kernel_size % 2 == 0)) {
    throw Error("gaussian_blur", fmt::format("kernel_size must be odd, or 0 for as wide as sigma "
                                             "needs, not {}.",
                                             options.kernel_size));
  }
  if (options.min_sigma > 0 && options.min_sigma <= options.max_sigma &&
      options.max_sigma <= largest_sigma) {
    return;
  }
  throw Error("gaussian_blur",
              fmt::format("it needs 0 < min_sigma <= max_sigma <= {}, but they are {} and {}.",
                          largest_sigma, options.min_sigma, options.max_sigma));
}

}  // namespace

Dataset Dataset::gaussian_blur(const FieldNames& images, const GaussianBlurOptions& options) const {
  check_blur_options(options);
  const auto change = [options](Tensor& image, Random random) {
    const double sigma = std::lerp(options.min_sigma, options.max_sigma, double{random.uniform()});
    image::gaussian_blur(image, options.kernel_size > 0 ? options.kernel_size / 2 : INT64_MAX,
                         sigma);
  };
  const auto infer = [](DType dtype, const Shape& shape) {
    image::require_level_type(dtype);
    if (const auto layout = image::layout_of(shape);
        layout && layout->channels_first && layout->channels > 0) {
      throw Error(fmt::format("{} has its channels first. Call it before transpose.", shape));
    }
  };
  const GaussianBlurOptions usual;
  return add_colour_step(
      *this, images,
      {.name = "gaussian_blur",
       .arguments = {option("kernel_size", options.kernel_size),
                     option("min_sigma", options.min_sigma, usual.min_sigma),
                     option("max_sigma", options.max_sigma, usual.max_sigma),
                     option("probability", options.probability, usual.probability)},
       .probability = options.probability,
       .infer = infer,
       .change = change});
}

const ByName gaussian_blur_by_name("gaussian_blur", [](const Dataset& input, const Call& call) {
  return input.gaussian_blur(call.texts("field"), {.kernel_size = call.small_integer("kernel_size"),
                                                   .min_sigma = call.number("min_sigma"),
                                                   .max_sigma = call.number("max_sigma"),
                                                   .probability = call.number("probability")});
});

}  // namespace headrace

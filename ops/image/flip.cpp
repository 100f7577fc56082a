#include <fmt/format.h>

#include <utility>

#include "ops/image/add_geometry.hpp"

namespace headrace {
namespace {

Dataset add_flip(const Dataset& input, std::string name, const image::Turn& flip,
                 const FieldNames& images, const FlipOptions& options) {
  return add_geometry(input, {.name = std::move(name),
                              .fields = MovedFields::of(images, options),
                              .coverage = Coverage::exact,
                              .choose = [flip](const image::Size&, Random&) { return flip; }});
}

Dataset add_random_flip(const Dataset& input, std::string name, const image::Turn& flip,
                        const FieldNames& images, const RandomFlipOptions& options) {
  const double probability = options.probability;
  if (!(probability >= 0 && probability <= 1)) {
    throw Error(name, fmt::format("probability must be from 0 to 1, not {}.", probability));
  }
  const auto choose = [flip, probability](const image::Size&, Random& random) {
    return random.uniform() >= 1 - probability ? flip : image::Turn();
  };
  return add_geometry(input, {.name = std::move(name),
                              .arguments = {option("probability", probability, 0.5)},
                              .fields = MovedFields::of(images, options),
                              .coverage = Coverage::exact,
                              .random = true,
                              .choose = choose});
}

RandomFlipOptions random_flip_options(const Call& call) {
  return with_moved_fields(call, RandomFlipOptions{.probability = call.number("probability")});
}

}  // namespace

Dataset Dataset::flip_left_right(const FieldNames& images, const FlipOptions& options) const {
  return add_flip(*this, "flip_left_right", {.left_right = true}, images, options);
}

Dataset Dataset::flip_up_down(const FieldNames& images, const FlipOptions& options) const {
  return add_flip(*this, "flip_up_down", {.up_down = true}, images, options);
}

Dataset Dataset::random_flip_left_right(const FieldNames& images,
                                        const RandomFlipOptions& options) const {
  return add_random_flip(*this, "random_flip_left_right", {.left_right = true}, images, options);
}

Dataset Dataset::random_flip_up_down(const FieldNames& images,
                                     const RandomFlipOptions& options) const {
  return add_random_flip(*this, "random_flip_up_down", {.up_down = true}, images, options);
}

const ByName flip_left_right_by_name("flip_left_right", [](const Dataset& input, const Call& call) {
  return input.flip_left_right(call.texts("field"), with_moved_fields(call, FlipOptions()));
});

const ByName flip_up_down_by_name("flip_up_down", [](const Dataset& input, const Call& call) {
  return input.flip_up_down(call.texts("field"), with_moved_fields(call, FlipOptions()));
});

const ByName random_flip_left_right_by_name("random_flip_left_right", [](const Dataset& input,
                                                                         const Call& call) {
  return input.random_flip_left_right(call.texts("field"), random_flip_options(call));
});

const ByName random_flip_up_down_by_name("random_flip_up_down", [](const Dataset& input,
                                                                   const Call& call) {
  return input.random_flip_up_down(call.texts("field"), random_flip_options(call));
});

}  // namespace headrace

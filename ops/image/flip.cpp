#include <utility>

#include "lib/image/rearrange.hpp"
#include "ops/image/checks.hpp"
#include "ops/plan/by_name.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

FieldStep flip_step(std::string name, const image::Turn& flip, bool by_chance) {
  const auto apply = [flip, by_chance](Tensor& in, Tensor& out, Random& random) {
    if (by_chance && random.below(2) == 0) {
      swap(in, out);
    } else {
      image::turn(in, flip, out);
    }
  };
  return {
      .name = std::move(name), .random = by_chance, .infer = image::require_image, .apply = apply};
}

}  // namespace

Dataset Dataset::flip_left_right(std::string_view field) const {
  return add_field_step(*this, field, flip_step("flip_left_right", {.left_right = true}, false));
}

Dataset Dataset::flip_up_down(std::string_view field) const {
  return add_field_step(*this, field, flip_step("flip_up_down", {.up_down = true}, false));
}

Dataset Dataset::random_flip_left_right(std::string_view field) const {
  return add_field_step(*this, field,
                        flip_step("random_flip_left_right", {.left_right = true}, true));
}

Dataset Dataset::random_flip_up_down(std::string_view field) const {
  return add_field_step(*this, field, flip_step("random_flip_up_down", {.up_down = true}, true));
}

const ByName flip_left_right_by_name("flip_left_right", [](const Dataset& input, const Call& call) {
  return input.flip_left_right(call.text("field"));
});

const ByName flip_up_down_by_name("flip_up_down", [](const Dataset& input, const Call& call) {
  return input.flip_up_down(call.text("field"));
});

const ByName random_flip_left_right_by_name("random_flip_left_right", [](const Dataset& input,
                                                                         const Call& call) {
  return input.random_flip_left_right(call.text("field"));
});

const ByName random_flip_up_down_by_name("random_flip_up_down",
                                         [](const Dataset& input, const Call& call) {
                                           return input.random_flip_up_down(call.text("field"));
                                         });

}  // namespace headrace

// RandAugment (Cubuk et al., 2019) and TrivialAugment Wide (Müller and Hutter, 2021), with
// torchvision's ops and magnitudes.

#include <memory>

#include "lib/base/checks.hpp"
#include "lib/image/augmentation.hpp"
#include "ops/image/about_field.hpp"
#include "ops/image/checks.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/image/mover.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

struct AugmentPolicy {
  image::Augmentation draw(Random random) const {
    const bool is_applied = random.uniform() < probability;
    const auto kind =
        static_cast<image::Augmentation::Kind>(random.below(image::Augmentation::kinds));
    return {.kind = is_applied ? kind : image::Augmentation::Kind::identity,
            .bin = magnitude ? *magnitude : static_cast<int>(random.below(bins)),
            .bins = bins,
            .is_negative = random.below(2) == 0,
            .is_wide = !magnitude};
  }

  std::string name{};
  Arguments arguments{};
  int num_ops = 1;
  std::optional<int> magnitude{};  ///< Without one, it is drawn, and from the wide ranges.
  int bins = 0;
  double probability = 1;
};

/// The images, masks and boxes of a row go through each op that is drawn.
class Augmenter {
 public:
  Augmenter(AugmentPolicy policy, const Geometry& geometry, bool takes_batches)
      : policy_(std::move(policy)),
        images_(geometry.fields.images),
        mover_(std::make_shared<const Geometry>(geometry), takes_batches, {}) {}

  Schema schema_after(const Schema& input) const {
    Schema after = mover_.schema_after(input);
    if (!input.known()) return after;
    for (const std::string& name : images_) check(name, input[name].dtype, input[name].shape);
    return after;
  }

  void operator()(Element& row, Random& random) const {
    for (const std::string& name : images_) check(name, row[name].dtype(), row[name].shape());
    for (int i = 0; i < policy_.num_ops; ++i) {
      Random draws = random.child(i);
      const image::Augmentation augmentation = policy_.draw(draws);
      // The mover makes that draw again. It runs for every kind, so no error depends on chance.
      mover_.move(row, draws, {});
      for (const std::string& name : images_) augmentation.change_colours(row[name]);
    }
  }

 private:
  static void check(const std::string& name, DType dtype, const Shape& shape) {
    about_field(name, [&] {
      image::require_frames(dtype, shape, false);
      require_colours(dtype, shape);
    });
  }

  AugmentPolicy policy_;
  std::vector<std::string> images_;
  Mover mover_;
};

template <class Options>
Dataset add_augmentation(const Dataset& input, const FieldNames& images, const Options& options,
                         AugmentPolicy policy) {
  const MovedFields fields = MovedFields::of(images, options);
  fields.check(policy.name);
  const auto choose = [policy](const image::Size& size, Random& random) {
    return policy.draw(random).move_in(size);
  };
  const Augmenter augmenter(policy,
                            {.fields = fields,
                             .sampling = {{options.method}},
                             .value = options.value,
                             .mask_value = options.mask_value,
                             .choose = choose},
                            properties_of(input).is_batched);
  const Options usual;
  policy.arguments.insert(
      policy.arguments.end(),
      {option("num_magnitude_bins", policy.bins, usual.num_magnitude_bins),
       option("method", Word{image::name_of(options.method)}, Word{image::name_of(usual.method)}),
       option("value", options.value), option("mask_value", options.mask_value)});
  const auto trace = [names = fields.all()](FieldSet& unsteady, bool /*places_vary*/) {
    unsteady.names.insert(names.begin(), names.end());
  };
  return add_step(
      input, {.name = policy.name,
              .arguments = fields.around(policy.arguments),
              .schema = as_op(policy.name, [&] { return augmenter.schema_after(input.schema()); }),
              .random = true,
              .trace = trace,
              .change = augmenter});
}

template <class Options>
Options augment_options_in(std::string_view op, const Call& call) {
  return with_moved_fields(call,
                           Options{.num_magnitude_bins = call.small_integer("num_magnitude_bins"),
                                   .method = image::interpolation_named(op, call.text("method")),
                                   .value = call.number("value"),
                                   .mask_value = call.number("mask_value")});
}

}  // namespace

Dataset Dataset::rand_augment(const FieldNames& images, const RandAugmentOptions& options) const {
  check_argument("rand_augment", "num_ops", options.num_ops, 0, 1000);
  check_argument("rand_augment", "num_magnitude_bins", options.num_magnitude_bins, 2, 1'000'000);
  check_argument("rand_augment", "magnitude", options.magnitude, 0, options.num_magnitude_bins - 1);
  check_within("rand_augment", "probability", options.probability, 0, 1);
  const RandAugmentOptions usual;
  return add_augmentation(
      *this, images, options,
      {.name = "rand_augment",
       .arguments = {option("num_ops", options.num_ops, usual.num_ops),
                     option("magnitude", options.magnitude, usual.magnitude),
                     option("probability", options.probability, usual.probability)},
       .num_ops = options.num_ops,
       .magnitude = options.magnitude,
       .bins = options.num_magnitude_bins,
       .probability = options.probability});
}

Dataset Dataset::trivial_augment(const FieldNames& images,
                                 const TrivialAugmentOptions& options) const {
  check_argument("trivial_augment", "num_magnitude_bins", options.num_magnitude_bins, 2, 1'000'000);
  return add_augmentation(*this, images, options,
                          {.name = "trivial_augment", .bins = options.num_magnitude_bins});
}

const ByName rand_augment_by_name("rand_augment", [](const Dataset& input, const Call& call) {
  auto options = augment_options_in<RandAugmentOptions>("rand_augment", call);
  options.num_ops = call.small_integer("num_ops");
  options.magnitude = call.small_integer("magnitude");
  options.probability = call.number("probability");
  return input.rand_augment(call.texts("field"), options);
});

const ByName trivial_augment_by_name("trivial_augment", [](const Dataset& input, const Call& call) {
  return input.trivial_augment(call.texts("field"),
                               augment_options_in<TrivialAugmentOptions>("trivial_augment", call));
});

}  // namespace headrace

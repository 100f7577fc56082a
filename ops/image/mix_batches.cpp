// mixup (Zhang et al., 2017) and CutMix (Yun et al., 2019), as torchvision draws them: once for a
// batch, in which each row is mixed with the one before it, and the first with the last.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/base/checks.hpp"
#include "lib/base/distributions.hpp"
#include "lib/base/text.hpp"
#include "lib/core/values.hpp"
#include "lib/image/mix.hpp"
#include "ops/image/about_field.hpp"
#include "ops/image/checks.hpp"
#include "ops/image/class_shares.hpp"
#include "ops/image/colour_step.hpp"
#include "ops/image/moved_fields.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {
namespace {

/// A box about a random pixel, which would leave `kept` of the image if no edge clipped it.
image::Box draw_pasted_box(const image::Size& size, float kept, Random& random) {
  const double reach = std::sqrt(1 - double{kept}) / 2;
  const auto half_height = static_cast<std::int64_t>(reach * static_cast<double>(size.height));
  const auto half_width = static_cast<std::int64_t>(reach * static_cast<double>(size.width));
  const image::Box box{random.below(size.height) - half_height,
                       random.below(size.width) - half_width,
                       {2 * half_height, 2 * half_width}};
  return image::overlap_of(box, {.size = size});
}

class BatchMixer {
 public:
  BatchMixer(std::vector<std::string> images, ClassShares labels,
             const MixupOrCutmixOptions& options)
      : images_(std::move(images)), labels_(std::move(labels)), options_(options) {}

  Schema schema_after(const Schema& input) const {
    if (!input.known()) return {};
    std::vector<Field> fields = input.fields();
    Field& labels = fields[&input[labels_.field] - input.fields().data()];
    labels = labels_.field_after(labels.dtype, labels.shape);
    for (const std::string& name : images_) {
      check(input[name], input[images_[0]].shape, labels.shape[0]);
    }
    return Schema(std::move(fields));
  }

  void operator()(Element& batch, Random& random) const {
    labels_.make(batch);
    Tensor& labels = batch[labels_.field];
    for (const std::string& name : images_) {
      check({name, batch[name].dtype(), batch[name].shape()}, batch[images_[0]].shape(),
            labels.shape()[0]);
    }
    if (random.uniform() >= options_.probability || batch[images_[0]].size() == 0) return;
    const bool cuts = random.uniform() < options_.cutmix_probability;
    image::blend_with_previous(labels, cuts ? cut_and_paste(batch, random) : blend(batch, random));
  }

 private:
  // These two return the share that each row keeps of itself.

  float blend(Element& batch, Random& random) const {
    const float kept = draw_beta(options_.mixup_alpha, random);
    for (const std::string& name : images_) image::blend_with_previous(batch[name], kept);
    return kept;
  }

  float cut_and_paste(Element& batch, Random& random) const {
    const image::Size size = layout_of(batch[images_[0]].shape()).size;
    const float wanted = draw_beta(options_.cutmix_alpha, random);
    const image::Box box = draw_pasted_box(size, wanted, random);
    for (const std::string& name : images_) {
      image::paste_from_previous(batch[name], layout_of(batch[name].shape()), box);
    }
    return static_cast<float>(1 - static_cast<double>(box.size.height * box.size.width) /
                                      static_cast<double>(size.height * size.width));
  }

  image::Layout layout_of(const Shape& shape) const {
    return require_layout(shape, options_.channels_first);
  }

  void check(const Field& field, const Shape& first, std::int64_t rows) const {
    about_field(field.name, [&] {
      if (field.dtype == DType::string) image::require_image(field.dtype, field.shape);
      if (field.shape.rank() == 0 || !may_match({field.shape[0]}, {rows})) {
        throw Error(fmt::format("its shape {} does not have a row for each label.", field.shape));
      }
      if (options_.cutmix_probability < 1) image::require_blendable(field.dtype);
      if (options_.cutmix_probability > 0) check_for_cutting(field.shape, first);
    });
  }

  void check_for_cutting(const Shape& shape, const Shape& first) const {
    if (shape.rank() < 4) {
      throw Error(fmt::format("it takes a batch of images with channels, not {}.", shape));
    }
    const image::Size own = layout_of(shape).size;
    const image::Size size = layout_of(first).size;
    if (may_match({own.height, own.width}, {size.height, size.width})) return;
    throw Error(
        fmt::format("{} and the first images' {} differ in height or width.", shape, first));
  }

  std::vector<std::string> images_;
  ClassShares labels_;
  MixupOrCutmixOptions options_;
};

void check_mixing_alpha(std::string_view op, std::string_view name, double alpha) {
  check_within(op, name, alpha, 1e-6, 1e6);
}

Dataset add_mixing(const Dataset& input, const std::string& op, const FieldNames& images,
                   std::string_view labels, std::int64_t num_classes,
                   const MixupOrCutmixOptions& options, Arguments arguments) {
  const MovedFields fields{images.names};
  fields.check(op);
  std::vector<std::string> names = images.names;
  if (std::ranges::count(names, labels) > 0) {
    throw Error(op,
                fmt::format("{} cannot be both the images and their labels.", in_quotes(labels)));
  }
  names.emplace_back(labels);
  check_argument(op, "num_classes", num_classes, 1, 100'000'000);
  check_within(op, "probability", options.probability, 0, 1);
  check_within(op, "label_smoothing", options.label_smoothing, 0, 1);
  const BatchMixer mixer(images.names,
                         {op, std::string(labels), num_classes, options.label_smoothing}, options);
  arguments.insert(arguments.begin(), {{"labels", labels}, {"num_classes", num_classes}});
  arguments.insert(arguments.end(), {option("probability", options.probability, 1),
                                     option("label_smoothing", options.label_smoothing),
                                     option("channels_first", options.channels_first)});
  const auto trace = [names](FieldSet& unsteady, bool /*places_vary*/) {
    unsteady.names.insert(names.begin(), names.end());
  };
  return add_step(input, {.name = op,
                          .arguments = fields.around(std::move(arguments)),
                          .schema = as_op(op, [&] { return mixer.schema_after(input.schema()); }),
                          .random = true,
                          .trace = trace,
                          .change = mixer});
}

}  // namespace

Dataset Dataset::mixup(const FieldNames& images, std::string_view labels, std::int64_t num_classes,
                       const MixupOptions& options) const {
  check_mixing_alpha("mixup", "alpha", options.alpha);
  return add_mixing(*this, "mixup", images, labels, num_classes,
                    {.mixup_alpha = options.alpha,
                     .cutmix_probability = 0,
                     .probability = options.probability,
                     .label_smoothing = options.label_smoothing},
                    {option("alpha", options.alpha, 1)});
}

Dataset Dataset::cutmix(const FieldNames& images, std::string_view labels, std::int64_t num_classes,
                        const CutmixOptions& options) const {
  check_mixing_alpha("cutmix", "alpha", options.alpha);
  return add_mixing(*this, "cutmix", images, labels, num_classes,
                    {.cutmix_alpha = options.alpha,
                     .cutmix_probability = 1,
                     .probability = options.probability,
                     .label_smoothing = options.label_smoothing,
                     .channels_first = options.channels_first},
                    {option("alpha", options.alpha, 1)});
}

Dataset Dataset::mixup_or_cutmix(const FieldNames& images, std::string_view labels,
                                 std::int64_t num_classes,
                                 const MixupOrCutmixOptions& options) const {
  const std::string op = "mixup_or_cutmix";
  check_mixing_alpha(op, "mixup_alpha", options.mixup_alpha);
  check_mixing_alpha(op, "cutmix_alpha", options.cutmix_alpha);
  check_within(op, "cutmix_probability", options.cutmix_probability, 0, 1);
  const MixupOrCutmixOptions usual;
  return add_mixing(
      *this, op, images, labels, num_classes, options,
      {option("mixup_alpha", options.mixup_alpha, usual.mixup_alpha),
       option("cutmix_alpha", options.cutmix_alpha, usual.cutmix_alpha),
       option("cutmix_probability", options.cutmix_probability, usual.cutmix_probability)});
}

const ByName mixup_by_name("mixup", [](const Dataset& input, const Call& call) {
  return input.mixup(call.texts("field"), call.text("labels"), call.integer("num_classes"),
                     {.alpha = call.number("alpha"),
                      .probability = call.number("probability"),
                      .label_smoothing = call.number("label_smoothing")});
});

const ByName cutmix_by_name("cutmix", [](const Dataset& input, const Call& call) {
  return input.cutmix(call.texts("field"), call.text("labels"), call.integer("num_classes"),
                      {.alpha = call.number("alpha"),
                       .probability = call.number("probability"),
                       .label_smoothing = call.number("label_smoothing"),
                       .channels_first = call.flag_if_given("channels_first")});
});

const ByName mixup_or_cutmix_by_name("mixup_or_cutmix", [](const Dataset& input, const Call& call) {
  return input.mixup_or_cutmix(call.texts("field"), call.text("labels"),
                               call.integer("num_classes"),
                               {.mixup_alpha = call.number("mixup_alpha"),
                                .cutmix_alpha = call.number("cutmix_alpha"),
                                .cutmix_probability = call.number("cutmix_probability"),
                                .probability = call.number("probability"),
                                .label_smoothing = call.number("label_smoothing"),
                                .channels_first = call.flag_if_given("channels_first")});
});

}  // namespace headrace

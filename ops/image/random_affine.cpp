#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "ops/image/add_geometry.hpp"
#include "ops/image/checks.hpp"

namespace headrace {
namespace {

struct AffineRange {
  double draw(Random& random) const { return std::lerp(low, high, double{random.uniform()}); }

  double low = 0;
  double high = 0;
};

struct AffineRanges {
  AffineRange degrees;
  AffineRange across;
  AffineRange down;
  AffineRange scale;
  AffineRange shear_x;
  AffineRange shear_y;
};

/// One argument's numbers.
class AffineArgument {
 public:
  AffineArgument(std::string_view name, const std::vector<float>& numbers,
                 std::initializer_list<std::size_t> counts, float least, float most)
      : name_(name), numbers_(numbers) {
    if (!numbers.empty() && std::ranges::count(counts, numbers.size()) == 0) {
      refuse(fmt::format("must have {} numbers", fmt::join(counts.begin(), counts.end(), " or ")));
    }
    if (!std::ranges::all_of(numbers, [=](float one) { return one >= least && one <= most; })) {
      refuse(fmt::format("must be from {} to {}", least, most));
    }
  }

  AffineRange either_way(std::size_t index) const {
    return index < numbers_.size() ? ordered(-numbers_[index], numbers_[index]) : AffineRange();
  }

  /// From this number to the next.
  AffineRange range(std::size_t index, double usual = 0) const {
    if (index >= numbers_.size()) return {usual, usual};
    return numbers_.size() == 1 ? either_way(0) : ordered(numbers_[index], numbers_[index + 1]);
  }

 private:
  AffineRange ordered(double low, double high) const {
    if (low > high) refuse("must be a range with its lowest first");
    return {low, high};
  }

  [[noreturn]] void refuse(std::string_view demand) const {
    throw Error("random_affine", fmt::format("{} {}, but it is {}.", name_, demand, numbers_));
  }

  std::string_view name_;
  const std::vector<float>& numbers_;
};

AffineRanges ranges_of(const RandomAffineOptions& options) {
  const AffineArgument degrees("degrees", options.degrees, {1, 2}, -360, 360);
  const AffineArgument translate("translate", options.translate, {2}, 0, 1);
  const AffineArgument scale("scale", options.scale, {2}, 0.001F, 1000);
  const AffineArgument shear("shear", options.shear, {1, 2, 4}, -89, 89);
  return {degrees.range(0),  translate.either_way(0), translate.either_way(1),
          scale.range(0, 1), shear.range(0),          shear.range(2)};
}

// As torchvision's RandomAffine draws it.
image::Affine draw_affine(const image::Size& size, const AffineRanges& ranges, Random& random) {
  const auto height = static_cast<double>(size.height);
  const auto width = static_cast<double>(size.width);
  return image::source_under({.centre = {width / 2, height / 2},
                              .angle = ranges.degrees.draw(random),
                              .translation = {std::round(ranges.across.draw(random) * width),
                                              std::round(ranges.down.draw(random) * height)},
                              .scale = ranges.scale.draw(random),
                              .shear = {ranges.shear_x.draw(random), ranges.shear_y.draw(random)}});
}

}  // namespace

Dataset Dataset::random_affine(const FieldNames& images, const RandomAffineOptions& options) const {
  const auto choose = [ranges = ranges_of(options)](const image::Size& size, Random& random) {
    return draw_affine(size, ranges, random);
  };
  return add_geometry(
      *this,
      {.name = "random_affine",
       .arguments = {option("degrees", options.degrees), option("translate", options.translate),
                     option("scale", options.scale), option("shear", options.shear)},
       .fields = MovedFields::of(images, options),
       .random = true,
       .sampling = {{options.method}},
       .value = options.value,
       .mask_value = options.mask_value,
       .choose = choose});
}

const ByName random_affine_by_name("random_affine", [](const Dataset& input, const Call& call) {
  const RandomAffineOptions options{
      .degrees = call.numbers("degrees"),
      .translate = call.numbers("translate"),
      .scale = call.numbers("scale"),
      .shear = call.numbers("shear"),
      .method = image::interpolation_named("random_affine", call.text("method")),
      .value = call.number("value"),
      .mask_value = call.number("mask_value")};
  return input.random_affine(call.texts("field"), with_moved_fields(call, options));
});

}  // namespace headrace

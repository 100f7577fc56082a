#include "lib/image/augmentation.hpp"

#include <cmath>

#include "lib/image/colour.hpp"

namespace headrace::image {
namespace {

// It rounds as torch.linspace does, which decides between whole numbers of pixels and levels.
double magnitude_between(const Augmentation& augmentation, double weakest, double strongest) {
  const auto first = static_cast<float>(weakest);
  const auto last = static_cast<float>(strongest);
  const int steps = augmentation.bins - 1;
  const float step = (last - first) / static_cast<float>(steps);
  return augmentation.bin < augmentation.bins / 2
             ? std::fma(step, static_cast<float>(augmentation.bin), first)
             : std::fma(step, static_cast<float>(augmentation.bin - steps), last);
}

double signed_magnitude(const Augmentation& augmentation, double most, double most_if_wide) {
  const double size =
      magnitude_between(augmentation, 0, augmentation.is_wide ? most_if_wide : most);
  return augmentation.is_negative ? -size : size;
}

int bits_kept_by(const Augmentation& augmentation) {
  const auto bins_for_a_bit =
      static_cast<float>((augmentation.bins - 1) / (augmentation.is_wide ? 6.0 : 4.0));
  return static_cast<int>(
      std::nearbyint(8 - static_cast<float>(augmentation.bin) / bins_for_a_bit));
}

}  // namespace

Move Augmentation::move_in(const Size& size) const {
  const auto height = static_cast<double>(size.height);
  const auto width = static_cast<double>(size.width);
  const auto shift_along = [this](double side) {
    return static_cast<std::int64_t>(signed_magnitude(*this, 150.0 / 331 * side, 32));
  };
  switch (kind) {
    case Kind::shear_x:
      return Affine{.b = signed_magnitude(*this, 0.3, 0.99)};
    case Kind::shear_y:
      return Affine{.d = signed_magnitude(*this, 0.3, 0.99)};
    case Kind::translate_x:
      return cut_from(size, {.left = -shift_along(width), .size = size});
    case Kind::translate_y:
      return cut_from(size, {.top = -shift_along(height), .size = size});
    case Kind::rotate:
      return source_under(
          {.centre = {width / 2, height / 2}, .angle = -signed_magnitude(*this, 30, 135)});
    default:
      return Turn();
  }
}

void Augmentation::change_colours(Tensor& image) const {
  const auto factor = static_cast<float>(1 + signed_magnitude(*this, 0.9, 0.99));
  switch (kind) {
    case Kind::brightness:
      return adjust_brightness(image, factor);
    case Kind::saturation:
      return adjust_saturation(image, factor);
    case Kind::contrast:
      return adjust_contrast(image, factor);
    case Kind::sharpness:
      return adjust_sharpness(image, factor);
    case Kind::posterize:
      return posterize(image, bits_kept_by(*this));
    case Kind::solarize:
      return solarize(image, 255 * magnitude_between(*this, 1, 0));
    case Kind::autocontrast:
      return autocontrast(image);
    case Kind::equalize:
      return equalize(image);
    default:
      return;
  }
}

}  // namespace headrace::image

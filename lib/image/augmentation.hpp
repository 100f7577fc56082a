#pragma once

#include <cstdint>
#include <headrace/tensor.hpp>

#include "lib/image/move.hpp"

namespace headrace::image {

/// One op of RandAugment or TrivialAugment Wide at one magnitude, as torchvision defines them.
struct Augmentation {
  enum class Kind : std::uint8_t {
    identity,
    shear_x,
    shear_y,
    translate_x,
    translate_y,
    rotate,
    brightness,
    saturation,
    contrast,
    sharpness,
    posterize,
    solarize,
    autocontrast,
    equalize,
  };
  static constexpr int kinds = static_cast<int>(Kind::equalize) + 1;

  /// For an image of this size. It is no move at all if this changes colours.
  Move move_in(const Size& size) const;

  /// For what colour.hpp takes. It does nothing if it moves pixels.
  void change_colours(Tensor& image) const;

  Kind kind = Kind::identity;
  int bin = 0;  ///< From 0 for the weakest to `bins - 1`.
  int bins = 0;
  bool is_negative = false;  ///< For the kinds that can go either way.
  bool is_wide = false;      ///< The magnitudes go as far as TrivialAugment Wide's.
};

}  // namespace headrace::image

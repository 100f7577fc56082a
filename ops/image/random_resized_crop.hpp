#pragma once

#include <functional>
#include <string>

#include "lib/image/image.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

/// The details of a step that draws a box in an image, and then needs nothing outside it.
struct CropsAtRandom {
  std::string field;
  std::function<image::Box(const image::Size& whole, Random& random)> draw;

  /// The rest of its work, for an image that is that box.
  FieldStep after_crop;
};

}  // namespace headrace

#pragma once

#include <headrace/interpolation.hpp>
#include <headrace/tensor.hpp>
#include <span>

#include "lib/image/image.hpp"

namespace headrace::image {

/// In pixels from an image's top left corner, so the first pixel's centre is at 0.5, 0.5.
struct Point {
  double x = 0;
  double y = 0;
};

/// Takes x, y to a x + b y + c, d x + e y + f. These are the six numbers of Pillow's AFFINE.
struct Affine {
  Point operator()(const Point& from) const {
    return {a * from.x + b * from.y + c, d * from.x + e * from.y + f};
  }

  Affine inverse() const;

  double a = 1;
  double b = 0;
  double c = 0;
  double d = 0;
  double e = 1;
  double f = 0;
};

/// The arguments of torchvision's affine(). Angles are in degrees.
struct Distortion {
  Point centre{};
  double angle = 0;  ///< Clockwise.
  Point translation{};
  double scale = 1;
  Point shear{};
};

/// Where each point of the distorted image comes from.
Affine source_under(const Distortion& distortion);

/// Gives each pixel of `out` the value that an image or a stack has at `source(its centre)`, as
/// Pillow's transform() does. Outside the image it finds `fill`: one number, or one for each
/// channel. Nearest takes any numeric type, and the others uint8, uint16 and float32. Throws Error
/// if the type cannot hold the fill.
void warp(const Tensor& image, const Affine& source, Interpolation method,
          std::span<const double> fill, Tensor& out);

}  // namespace headrace::image

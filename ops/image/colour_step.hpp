#pragma once

#include <functional>
#include <headrace/dataset.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "lib/image/layout.hpp"
#include "ops/plan/arguments.hpp"
#include "ops/plan/by_name.hpp"

namespace headrace {

/// Throws Error unless the values are uint8, in 1 or 3 channels.
void require_colours(DType dtype, const Shape& shape);

/// As image::layout_of(), but it throws Error if that cannot tell.
image::Layout require_layout(const Shape& shape, std::optional<bool> channels_first);

/// Throws Error, naming the op and its argument, for a number outside [lowest, highest].
void check_within(std::string_view op, std::string_view name, double value, double lowest,
                  double highest);

/// A step that changes the values of images and stacks, and leaves each pixel where it is.
struct ColourStep {
  std::string name{};
  Arguments arguments{};  ///< Besides the fields.

  /// That it changes a row. Only a step without one makes no draws.
  std::optional<double> probability{};

  /// As in FieldStep, for numbers of three dimensions or more.
  std::function<void(DType dtype, Shape& shape)> infer = require_colours;

  /// The calls for one row's images all start from the same generator, and so make the same draws.
  std::function<void(Tensor& image, Random random)> change{};
};

Dataset add_colour_step(const Dataset& input, const FieldNames& images, ColourStep step);

}  // namespace headrace

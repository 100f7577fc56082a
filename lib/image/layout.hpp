#pragma once

#include <cstdint>
#include <headrace/shape.hpp>
#include <optional>

#include "lib/image/image.hpp"

namespace headrace::image {

/// How the last three dimensions of a tensor hold an image, which transpose() may have turned.
struct Layout {
  /// Of one pixel, those that lie side by side.
  std::int64_t adjacent_values() const { return channels_first ? 1 : channels; }

  Size size;
  std::int64_t channels = 0;
  bool channels_first = false;
};

/// Unless it is told, it takes the channels to be last if that makes 4 at most, and else first if
/// that does. Gives nothing if neither does, or for fewer than three dimensions.
inline std::optional<Layout> layout_of(const Shape& shape,
                                       std::optional<bool> channels_first = {}) {
  if (shape.rank() < 3) return std::nullopt;
  const std::int64_t* sides = shape.end() - 3;
  if (!channels_first && sides[0] > 4 && sides[2] > 4) return std::nullopt;
  if (channels_first.value_or(sides[2] > 4)) return Layout{{sides[1], sides[2]}, sides[0], true};
  return Layout{{sides[0], sides[1]}, sides[2], false};
}

}  // namespace headrace::image

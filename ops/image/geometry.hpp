#pragma once

// An op that moves pixels only says where they go, for an image of a given size. add_geometry()
// does the rest: for several images, stacks of frames, masks and boxes, all with one draw.

#include <functional>
#include <headrace/random.hpp>
#include <optional>
#include <string>

#include "lib/image/move.hpp"
#include "ops/image/moved_fields.hpp"

namespace headrace {

/// How much of the image is in an op's result.
enum class Coverage : std::uint8_t {
  exact,  ///< All of it and nothing else, so images of any sizes can go together.
  all,    ///< No box can leave.
  part,
};

struct Geometry {
  std::string name{};
  Arguments arguments{};  ///< Besides the fields, and what is below.
  MovedFields fields{};
  Coverage coverage = Coverage::part;
  bool random = false;

  /// If it samples between pixels.
  std::optional<image::Sampling> sampling{};

  bool decodes_only_the_crop = false;  ///< A rewrite may have it skip what it would cut away.
  bool allow_reduced_decoding = false;

  double value = 0;  ///< For new pixels.
  double mask_value = 0;

  /// The size of the result. A side may be Shape::varies, and then so is each that depends on it.
  /// Throws Error if the op cannot take such an image.
  std::function<image::Size(const image::Size& size)> size_after = std::identity();

  /// For a size that size_after() has taken.
  std::function<image::Move(const image::Size& size, Random& random)> choose{};
};

}  // namespace headrace

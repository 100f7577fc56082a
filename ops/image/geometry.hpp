#pragma once

// An op that moves pixels only says where they go, for an image of a given size. What is here does
// the rest: for several images, stacks of frames, masks and boxes, all with one draw.

#include <functional>
#include <headrace/dataset.hpp>
#include <memory>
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

Dataset add_geometry(const Dataset& input, Geometry geometry);

/// The details of such a step, if its images come to it decoded.
struct MovesPixels {
  std::shared_ptr<const Geometry> geometry;
};

/// The same op after `input`, which takes over the work of decode_image() for its images, and so
/// decodes only what it reads. Nothing if no such op is near enough.
std::optional<Dataset> add_geometry_that_decodes(const Dataset& input,
                                                 const std::shared_ptr<const Geometry>& geometry);

}  // namespace headrace

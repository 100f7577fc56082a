#pragma once

#include <headrace/dataset.hpp>
#include <memory>
#include <optional>

#include "ops/image/geometry.hpp"

namespace headrace {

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

// decode_image and then an op that scales a part of the image: that op makes its draws from the
// file's header, and the decoder skips what lies outside the part.

#include "ops/image/add_geometry.hpp"
#include "ops/rewrites/rules.hpp"
#include "ops/rows/add_step.hpp"

namespace headrace {

std::optional<Dataset> decode_only_the_crop(const Dataset& dataset) {
  const auto* moves = details_of_last_step<MovesPixels>(dataset);
  if (moves == nullptr || !moves->geometry->decodes_only_the_crop) return {};
  return add_geometry_that_decodes(Node::of(dataset).input(), moves->geometry);
}

}  // namespace headrace

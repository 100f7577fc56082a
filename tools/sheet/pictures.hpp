#pragma once

#include <headrace/element.hpp>
#include <vector>

#include "sheet/entry.hpp"
#include "sheet/options.hpp"

namespace headrace::sheet {

/// The row's images, if it has any. Of a long stack it takes a few frames, evenly from the first to
/// the last, and decodes only those.
std::vector<Picture> find_pictures(const Element& row, const Options& options);

}  // namespace headrace::sheet

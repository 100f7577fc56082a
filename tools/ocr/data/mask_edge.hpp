#pragma once

// The upper or lower edge of a mask, and telling it from the strokes that touch it.

#include <vector>

#include "ocr/data/cutout.hpp"

namespace headrace::ocr {

/// For each column, how many pixels of a level there are from the top, or from the bottom.
using Depths = std::vector<int>;

Depths depths_of(const Cutout& image, int level, int tolerance, bool from_top);

/// Without the inroads that are narrower than `width`, such as a stroke that touches the mask.
/// Shallow ones stay, as they are more likely its corners.
Depths without_inroads(const Depths& exact, int width);

/// A mask of the ink's level that hugs the letters hides the strokes along its edge, but the paper
/// still has their shape. This draws each inroad out as far as the paper beside it goes, and leaves
/// a hairline where the edge is curved. `thickness` is that of the line of text.
Depths without_hidden_strokes(const Depths& exact, int thickness);

}  // namespace headrace::ocr

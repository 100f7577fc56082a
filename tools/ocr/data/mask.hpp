#pragma once

#include "ocr/data/cutout.hpp"

namespace headrace::ocr {

/// Finds a flat margin or mask around a line that is not of the paper's level, whichever level the
/// ink has. Crops to what it surrounds, and paints the rest of it like the paper. An image without
/// one stays as it is.
void remove_mask(Cutout& image);

}  // namespace headrace::ocr

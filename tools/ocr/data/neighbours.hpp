#pragma once

#include "ocr/data/cutout.hpp"

namespace headrace::ocr {

/// Takes the line of text nearest to the image's middle, erases those above and below, and crops
/// to it. Unless they or the margins would change the text's size or sharpness by much, the image
/// stays as it is. Returns false, and changes nothing, for a page or a paragraph in which no line
/// stands out.
bool isolate_line(Cutout& image);

}  // namespace headrace::ocr

#pragma once

// From the network's scores to text, confidences and positions.

#include <headrace/ocr.hpp>
#include <span>

#include "ocr/model/model.hpp"

namespace headrace::ocr {

/// Where a line's frames lie in its original image, in pixels.
struct Ruler {
  float start = 0;  ///< Of the first frame.
  float step = 0;   ///< From one frame to the next: negative for right to left.
  float width = 0;  ///< Of the image.
};

/// Decodes one line's [frames][classes] scores with the model's beam width.
Transcript transcribe(const Model& model, std::span<const float> scores, const Ruler& ruler);

}  // namespace headrace::ocr

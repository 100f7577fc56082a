#pragma once

namespace headrace::ocr {

/// The part of preprocessing that a model chooses, and stores.
struct Framing {
  int height = 32;             ///< Pixels that the text's height is scaled to.
  int columns = 4;             ///< Pixel columns in one frame.
  bool right_to_left = false;  ///< Whether the first frame is at the right end.

  /// Unless 0, the whole image is stretched to this width and `height`, wherever its text lies.
  int width = 0;

  int features() const { return height * columns; }
  bool operator==(const Framing&) const = default;
};

}  // namespace headrace::ocr

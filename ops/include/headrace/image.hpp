#pragma once

// The options of Dataset's image ops. An image is a tensor of shape [height, width, channels].

#include <cstdint>

namespace headrace {

struct DecodeImageOptions {
  /// 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for those of the file. Where that drops alpha,
  /// the image is composited on white.
  int channels = 0;

  bool apply_orientation = true;  ///< Turn the image upright, as its EXIF data says.

  /// A larger image is an error, before any memory is taken for it.
  std::int64_t max_pixels = 250'000'000;
};

struct ResizeOptions {
  std::int64_t height = 0;  ///< Leave one of the two 0 to keep the aspect ratio.
  std::int64_t width = 0;

  /// Given instead of those two: the new length of whichever side is shorter.
  std::int64_t shorter_side = 0;

  /// With both height and width: the largest size within them that keeps the aspect ratio.
  bool preserve_aspect_ratio = false;

  bool antialias = true;  ///< When shrinking, let every pixel count, not just the nearest four.
};

struct RandomResizedCropOptions {
  std::int64_t height = 0;  ///< Of the result. Both are needed.
  std::int64_t width = 0;

  double min_area = 0.08;  ///< The crop's share of the image.
  double max_area = 1;

  double min_aspect_ratio = 3.0 / 4;  ///< The crop's width over its height.
  double max_aspect_ratio = 4.0 / 3;

  bool antialias = true;  ///< As in ResizeOptions.
};

struct PadImageOptions {
  double value = 0;  ///< For every channel of the new pixels.
};

}  // namespace headrace

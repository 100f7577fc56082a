#pragma once

// The options of Dataset's image ops. An image is a tensor of shape [height, width, channels].

#include <cstdint>

namespace headrace {

struct DecodeImageOptions {
  int channels = 0;  ///< 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA, or 0 for those of the file.
};

struct ResizeOptions {
  std::int64_t height = 0;  ///< Leave one of the two 0 to keep the aspect ratio.
  std::int64_t width = 0;
};

}  // namespace headrace

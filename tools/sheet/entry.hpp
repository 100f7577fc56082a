#pragma once

// What a sheet keeps of one row.

#include <cstdint>
#include <headrace/tensor.hpp>
#include <string>
#include <vector>

#include "lib/image/image.hpp"

namespace headrace::sheet {

/// No row of pictures is drawn larger than this.
constexpr image::Size largest_strip{320, 1200};

struct Picture {
  image::Size size{};  ///< Of the image itself, once upright.

  /// RGB, shrunk to what a sheet can show. It is float32 if black and white have no known values.
  Tensor pixels{};

  /// Empty, or for each of those pixels the int32 number of its class or object, with 0 for none.
  Tensor regions{};

  std::int64_t frame = 0;        ///< Its place in its stack.
  std::int64_t frame_count = 1;  ///< Of that stack.
};

/// In fractions of the image, from 0 to 1.
struct LabelledBox {
  float top = 0;
  float left = 0;
  float bottom = 0;
  float right = 0;
  std::string label{};
  std::int32_t number = 0;  ///< Among its row's boxes, from 1, like its mask's region.
};

struct Entry {
  std::vector<Picture> pictures{};
  std::vector<LabelledBox> boxes{};
  std::string label{};
  std::string name{};
  std::string fault{};  ///< Why its boxes or masks cannot be right, if they cannot.
};

}  // namespace headrace::sheet

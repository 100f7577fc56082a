#pragma once

// Pillow's and TensorFlow's results, from answers.json, and torchvision's from
// geometry_answers.json.

#include <headrace/tensor.hpp>
#include <string>
#include <vector>

namespace headrace::testing {

struct ImageFile {
  std::string name;
  std::string bytes;
  int channels;
  Tensor rgba;      ///< Upright, like the next.
  Tensor on_white;  ///< RGB.
};

const std::vector<ImageFile>& image_files();
const ImageFile& image_file(std::string_view name);

/// The tensor at a JSON pointer, such as "/ops/input".
Tensor image_answer(const std::string& pointer, DType dtype = DType::uint8);

/// Fails the test if the shapes differ.
double largest_difference(const Tensor& a, const Tensor& b);

/// Seeded uint8 values.
Tensor noise_image(const Shape& shape, std::uint64_t seed = 0);

}  // namespace headrace::testing

#pragma once

#include <headrace/tensor.hpp>
#include <string>

namespace headrace::recordtool {

/// A baseline JPEG file of a uint8 image with 1 or 3 channels. Throws Error.
std::string encode_jpeg(const Tensor& image, int quality);

}  // namespace headrace::recordtool

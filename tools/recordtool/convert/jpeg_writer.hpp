#pragma once

#include <headrace/tensor.hpp>
#include <string>
#include <string_view>

namespace headrace::recordtool {

/// A baseline JPEG file of a uint8 image with 1 or 3 channels. `exif` starts with its byte-order
/// mark. Throws Error.
std::string encode_jpeg(const Tensor& image, int quality, std::string_view exif);

}  // namespace headrace::recordtool

#pragma once

#include <cstdint>
#include <string>

#include "lib/image/image.hpp"

namespace headrace::recordtool {

struct StoredImage {
  std::string bytes{};  ///< A PNG or JPEG file.
  image::Size size{};   ///< Once upright.
};

/// Checks that an image file decodes, and makes a PNG file of it if it is TIFF or must be scaled to
/// `height`, which may be 0. Throws Error. Several threads may call it at once.
StoredImage image_to_store(std::string bytes, std::int64_t height);

}  // namespace headrace::recordtool

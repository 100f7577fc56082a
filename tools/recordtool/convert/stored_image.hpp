#pragma once

#include <cstdint>
#include <headrace/interpolation.hpp>
#include <optional>
#include <string>

#include "lib/image/image.hpp"

namespace headrace::recordtool {

/// With neither size, files keep their bytes.
struct ImageScaling {
  std::int64_t height = 0;
  std::int64_t max_side = 0;
  std::optional<Interpolation> method{};  ///< For `max_side`.
};

struct StoredImage {
  std::string bytes{};  ///< A file that the library decodes.
  image::Size size{};   ///< Once upright.
};

/// Checks that an image file decodes, and makes another of it if it is TIFF or must be scaled.
/// Throws Error. Several threads may call it at once.
StoredImage image_to_store(std::string bytes, const ImageScaling& scaling);

}  // namespace headrace::recordtool

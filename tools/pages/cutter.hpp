#pragma once

#include <headrace/tensor.hpp>
#include <string>

#include "pages/page.hpp"

namespace headrace::pages {

constexpr std::int64_t max_scan_bytes = 500'000'000;

/// Cuts the lines of a page out of its image. Several threads may use one.
class Cutter {
 public:
  /// Takes the bytes of the image's file. Throws Error if it does not decode, or has other
  /// proportions than the page.
  Cutter(const Page& page, std::string image_file);

  /// Why the page's coordinates might not suit the image, or empty. It has no names or numbers.
  const std::string& doubt() const { return doubt_; }

  /// The line, set level, as uint8 grey or RGB. What is outside its outline has the paper's colour.
  /// Throws Error for a line with a fault, and for one that is far outside the image.
  Tensor cut(const Line& line) const;

 private:
  Points outline_in_pixels(const Line& line) const;

  Tensor pixels_;
  Point scale_{1, 1};
  std::string doubt_;
};

}  // namespace headrace::pages

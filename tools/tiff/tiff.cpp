#include "tiff/tiff.hpp"

#include <algorithm>
#include <utility>

#include "png/writer.hpp"
#include "tiff/file.hpp"
#include "tiff/pixels.hpp"

namespace headrace::tiff {
namespace {

// An orientation's name gives the picture's side at the first stored row, then at the first column.
Pixels upright(Pixels stored, int orientation) {
  if (orientation <= ORIENTATION_TOPLEFT || orientation > ORIENTATION_LEFTBOT) return stored;
  const auto is_any = [&](std::initializer_list<int> kinds) {
    return std::ranges::find(kinds, orientation) != kinds.end();
  };
  const bool transposed = orientation >= ORIENTATION_LEFTTOP;
  const bool from_right = is_any(
      {ORIENTATION_TOPRIGHT, ORIENTATION_BOTRIGHT, ORIENTATION_RIGHTTOP, ORIENTATION_RIGHTBOT});
  const bool from_bottom = is_any(
      {ORIENTATION_BOTRIGHT, ORIENTATION_BOTLEFT, ORIENTATION_RIGHTBOT, ORIENTATION_LEFTBOT});
  Pixels turned{.height = transposed ? stored.width : stored.height,
                .width = transposed ? stored.height : stored.width,
                .channels = stored.channels,
                .bits = stored.bits};
  turned.values.resize(stored.values.size());
  for (std::int64_t y = 0; y < turned.height; ++y) {
    for (std::int64_t x = 0; x < turned.width; ++x) {
      std::int64_t row = from_bottom ? turned.height - 1 - y : y;
      std::int64_t column = from_right ? turned.width - 1 - x : x;
      if (transposed) std::swap(row, column);
      std::copy_n(&stored.values[(row * stored.width + column) * stored.channels], stored.channels,
                  &turned.values[(y * turned.width + x) * turned.channels]);
    }
  }
  return turned;
}

template <class Sample>
std::string as_png(const Pixels& pixels, PngAim aim) {
  Tensor image(dtype_of<Sample>, {pixels.height, pixels.width, pixels.channels});
  std::ranges::copy(pixels.values, image.values<Sample>().begin());
  return encode_png(image, aim);
}

}  // namespace

bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::string_view start = bytes.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

std::string to_png(std::string_view bytes, std::int64_t pixel_limit, PngAim aim) {
  const TiffFile file(bytes);
  const int orientation = file.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
  const Pixels pixels = upright(read_pixels(file, pixel_limit), orientation);
  return pixels.bits == 16 ? as_png<std::uint16_t>(pixels, aim) : as_png<std::uint8_t>(pixels, aim);
}

}  // namespace headrace::tiff

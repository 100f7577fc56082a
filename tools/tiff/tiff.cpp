#include "tiff/tiff.hpp"

#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <array>
#include <headrace/error.hpp>
#include <utility>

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
                .channels = stored.channels};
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

std::string as_png(const Pixels& pixels) {
  constexpr std::array<png_uint_32, 4> formats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                               PNG_FORMAT_RGBA};
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(pixels.height);
  png.width = static_cast<png_uint_32>(pixels.width);
  png.format = formats.at(pixels.channels - 1);
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.values.data(), 0, nullptr) ==
      0) {
    throw Error(fmt::format("cannot store the TIFF image as PNG: {}.", png.message));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::string_view start = bytes.substr(0, 4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

std::string to_png(std::string_view bytes, std::int64_t pixel_limit) {
  const TiffFile file(bytes);
  const int orientation = file.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
  return as_png(upright(read_pixels(file, pixel_limit), orientation));
}

}  // namespace headrace::tiff

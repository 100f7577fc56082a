#include "recordtool/convert/stored_image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "png/writer.hpp"
#include "recordtool/convert/shrink.hpp"
#include "tiff/tiff.hpp"

namespace headrace::recordtool {
namespace {

// TensorFlow decodes to less than 2^29 bytes, which this many pixels of RGBA stay below.
constexpr std::int64_t max_image_pixels = 130'000'000;

/// Of a uint16 image, as float32 without alpha.
Tensor floats_on_white(const Tensor& image) {
  constexpr float white = 65'535;
  const std::int64_t channels = image.shape()[2];
  const std::int64_t colours = channels < 3 ? 1 : 3;
  Tensor floats(DType::float32, {image.shape()[0], image.shape()[1], colours});
  float* to = floats.values<float>().data();
  for (auto pixel = image.values<std::uint16_t>(); !pixel.empty();
       pixel = pixel.subspan(channels)) {
    const float alpha = channels > colours ? static_cast<float>(pixel[colours]) / white : 1;
    for (const std::uint16_t value : pixel.first(colours)) {
      *to++ = std::lerp(white, static_cast<float>(value), alpha);
    }
  }
  return floats;
}

Tensor rounded_to_16_bits(const Tensor& floats) {
  Tensor image(DType::uint16, floats.shape());
  std::ranges::transform(floats.values<float>(), image.values<std::uint16_t>().begin(),
                         [](float value) { return std::clamp(std::lround(value), 0L, 65'535L); });
  return image;
}

// Scaling would let the colour of transparent pixels bleed in, so alpha goes first.
std::string scaled_png(std::string_view bytes, Tensor& pixels, const image::Size& size) {
  image::check_pixel_count(size, max_image_pixels);
  const image::Box whole{.size = image::size_of_image(pixels.shape())};
  thread_local Tensor scaled;
  if (pixels.dtype() == DType::uint16) {
    image::resize(floats_on_white(pixels), whole, size, true, scaled);
    return encode_png(rounded_to_16_bits(scaled));
  }
  const auto channels = static_cast<int>(pixels.shape()[2]);
  if (channels % 2 == 0) image::decode(bytes, {.channels = channels - 1}, pixels);
  image::resize(pixels, whole, size, true, scaled);
  return encode_png(scaled);
}

}  // namespace

StoredImage image_to_store(std::string bytes, const ImageScaling& scaling) {
  if (tiff::is_tiff(bytes)) bytes = tiff::to_png(bytes, max_image_pixels);
  if (!bytes.empty() && !image::format_of(bytes)) {
    throw Error(
        fmt::format("the image is not PNG, JPEG, TIFF, WebP, GIF or BMP: it starts with {}.",
                    in_quotes(bytes, 12)));
  }
  thread_local Tensor pixels;
  image::decode(bytes, {.pixel_limit = max_image_pixels, .keep_16_bits = true}, pixels);
  const image::Size size = image::size_of_image(pixels.shape());
  if (scaling.max_side > 0 && std::max(size.height, size.width) > scaling.max_side) {
    const image::Size shrunk = with_longer_side(size, scaling.max_side);
    return {shrunk_file(bytes, pixels, scaling.max_side, scaling.method), shrunk};
  }
  const std::int64_t height = scaling.height;
  if (height == 0 || height == size.height) return {std::move(bytes), size};
  const image::Size scaled{height, image::scale_side(size.width, size.height, height)};
  return {scaled_png(bytes, pixels, scaled), scaled};
}

}  // namespace headrace::recordtool

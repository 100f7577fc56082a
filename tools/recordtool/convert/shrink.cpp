#include "recordtool/convert/shrink.hpp"

#include <webp/decode.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <limits>
#include <optional>
#include <set>
#include <span>

#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "png/writer.hpp"
#include "recordtool/convert/jpeg_writer.hpp"

namespace headrace::recordtool {
namespace {

constexpr int jpeg_quality = 95;

Tensor resampled(const Tensor& pixels, const image::Size& size, Interpolation method) {
  const image::Box whole{.size = image::size_of_image(pixels.shape())};
  Tensor result;
  image::resize(pixels, {whole}, {whole, size, {.size = size}}, {method}, result);
  return result;
}

// Each colour counts by its alpha, so that none bleeds in from where it is transparent.
template <class T>
Tensor resampled_with_alpha(const Tensor& pixels, const image::Size& size, Interpolation method) {
  const std::size_t channels = pixels.shape()[2];
  const auto alpha_of = [channels](std::size_t i) { return i - i % channels + channels - 1; };
  const std::span<const T> levels = pixels.values<T>();
  Tensor weighted;
  for (std::size_t i = 0; float& value : weighted.reset<float>(pixels.shape())) {
    value = static_cast<float>(levels[i]) *
            static_cast<float>(i == alpha_of(i) ? 1 : levels[alpha_of(i)]);
    ++i;
  }
  weighted = resampled(weighted, size, method);
  const std::span<const float> sums = weighted.values<float>();
  Tensor result;
  for (std::size_t i = 0; T & level : result.reset<T>(weighted.shape())) {
    const float value = i == alpha_of(i) ? sums[i] : sums[i] / std::max(sums[alpha_of(i)], 0.01F);
    level = static_cast<T>(std::lround(std::clamp<float>(value, 0, std::numeric_limits<T>::max())));
    ++i;
  }
  return result;
}

bool is_lossy(std::string_view file) {
  if (image::format_of(file) != image::Format::webp)
    return image::format_of(file) == image::Format::jpeg;
  constexpr int lossy = 1;
  WebPBitstreamFeatures features{};
  WebPGetFeatures(reinterpret_cast<const std::uint8_t*>(file.data()), file.size(), &features);
  return features.format == lossy;
}

/// Nothing unless the file, which is in colour, has a palette.
std::optional<Tensor> palette_indices_of(std::string_view file) {
  try {
    Tensor indices;
    image::decode(file, {.palette_indices = true}, indices);
    return indices;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The colour of each index that occurs, up to the highest.
Tensor palette_of(const Tensor& indices, const Tensor& pixels) {
  const std::span<const std::uint8_t> numbers = indices.values<std::uint8_t>();
  const std::int64_t channels = pixels.shape()[2];
  Tensor palette(DType::uint8, {std::ranges::max(numbers) + 1, channels});
  const std::uint8_t* from = pixels.values<std::uint8_t>().data();
  std::uint8_t* to = palette.values<std::uint8_t>().data();
  for (std::int64_t i = 0; i < std::ssize(numbers); ++i) {
    std::copy_n(from + i * channels, channels, to + numbers[i] * channels);
  }
  return palette;
}

/// A mask has a few values, or is made of flat areas with hard edges. In a picture, and at the soft
/// edges of drawn text, most pixels that differ from their left neighbour differ from the right
/// too.
bool may_be_mask(const Tensor& pixels) {
  constexpr std::size_t few_values = 32;
  const std::string_view bytes(reinterpret_cast<const char*>(pixels.bytes().data()),
                               pixels.bytes().size());
  const std::size_t pixel_size = bytes.size() / (pixels.shape()[0] * pixels.shape()[1]);
  const auto pixel_at = [&](std::size_t offset) { return bytes.substr(offset, pixel_size); };
  std::set<std::string_view> values;
  std::size_t runs = 0;
  std::size_t lone_pixels = 0;
  for (std::size_t at = 0; at < bytes.size(); at += pixel_size) {
    if (at > 0 && pixel_at(at) == pixel_at(at - pixel_size)) continue;
    ++runs;
    if (pixel_at(at) != pixel_at(at + pixel_size)) ++lone_pixels;
    if (values.size() <= few_values) values.insert(pixel_at(at));
  }
  return values.size() <= few_values || 4 * lone_pixels < runs;
}

}  // namespace

image::Size with_longer_side(const image::Size& size, std::int64_t side) {
  const std::int64_t longer = std::max(size.height, size.width);
  return {image::scale_side(size.height, longer, side),
          image::scale_side(size.width, longer, side)};
}

std::string shrunk_file(std::string_view file, const Tensor& pixels, const image::Size& size,
                        std::optional<Interpolation> chosen) {
  const std::int64_t channels = pixels.shape()[2];
  // Indices may be a mask's classes, and blending would invent others.
  if (const std::optional<Tensor> indices =
          channels >= 3 ? palette_indices_of(file) : std::nullopt) {
    return encode_palette_png(resampled(*indices, size, Interpolation::nearest),
                              palette_of(*indices, pixels));
  }
  const bool keeps_values = !chosen && !is_lossy(file) && may_be_mask(pixels);
  const Interpolation method =
      chosen.value_or(keeps_values ? Interpolation::nearest : Interpolation::bilinear);
  if (method == Interpolation::nearest) return encode_png(resampled(pixels, size, method));
  if (channels % 2 == 0) {
    return encode_png(pixels.dtype() == DType::uint8
                          ? resampled_with_alpha<std::uint8_t>(pixels, size, method)
                          : resampled_with_alpha<std::uint16_t>(pixels, size, method));
  }
  const Tensor shrunk = resampled(pixels, size, method);
  return is_lossy(file) ? encode_jpeg(shrunk, jpeg_quality) : encode_png(shrunk);
}

}  // namespace headrace::recordtool

#include "recordtool/convert/shrink.hpp"

#include <webp/decode.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "lib/image/codec.hpp"
#include "lib/image/open_file.hpp"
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
    image::decode(file, {.apply_orientation = false, .palette_indices = true}, indices);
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

/// A mask has a few values, or hard edges. A picture has soft ones, and so does drawn text: there,
/// many a pixel is brighter than one neighbour and darker than the other.
template <class T>
bool may_be_mask(const Tensor& pixels) {
  constexpr std::size_t few_values = 32;
  const std::size_t channels = pixels.shape()[2];
  std::set<std::uint64_t> values;
  std::size_t steps = 0;
  std::size_t slopes = 0;
  int last_brightness = 0;
  int last_rise = 0;
  for (auto rest = pixels.values<T>(); !rest.empty(); rest = rest.subspan(channels)) {
    std::uint64_t value = 0;
    int brightness = 0;
    for (const T level : rest.first(channels)) {
      value = value << 16U | level;
      brightness += level;
    }
    if (values.size() <= few_values) values.insert(value);
    const int rise = brightness - std::exchange(last_brightness, brightness);
    steps += rise != 0;
    slopes += std::int64_t{rise} * std::exchange(last_rise, rise) > 0;
  }
  return values.size() <= few_values || 6 * slopes < steps;
}

Interpolation method_for(std::string_view file, const Tensor& pixels) {
  const auto is_mask =
      pixels.dtype() == DType::uint8 ? may_be_mask<std::uint8_t> : may_be_mask<std::uint16_t>;
  return !is_lossy(file) && is_mask(pixels) ? Interpolation::nearest : Interpolation::bilinear;
}

/// A big-endian TIFF header, and a directory with one entry.
std::string exif_with(int orientation) {
  if (orientation == 1) return {};
  using std::string_literals::operator""s;
  return "MM\0*\0\0\0\x08"s + "\0\x01"s + "\x01\x12\0\x03\0\0\0\x01\0"s +
         static_cast<char>(orientation) + "\0\0"s + "\0\0\0\0"s;
}

}  // namespace

image::Size with_longer_side(const image::Size& size, std::int64_t side) {
  const std::int64_t longer = std::max(size.height, size.width);
  return {image::scale_side(size.height, longer, side),
          image::scale_side(size.width, longer, side)};
}

std::string shrunk_file(std::string_view file, const Tensor& pixels, std::int64_t side,
                        std::optional<Interpolation> chosen) {
  constexpr image::Decoding as_stored{.apply_orientation = false, .keep_16_bits = true};
  const std::string exif = exif_with(image::OpenFile(file, as_stored).orientation());
  Tensor unturned;
  if (!exif.empty()) image::decode(file, as_stored, unturned);
  const Tensor& stored = exif.empty() ? pixels : unturned;
  const image::Size size = with_longer_side(image::size_of_image(stored.shape()), side);
  const std::int64_t channels = stored.shape()[2];

  // Indices may be a mask's classes, and blending would invent others.
  if (const std::optional<Tensor> indices =
          channels >= 3 ? palette_indices_of(file) : std::nullopt) {
    return encode_palette_png(resampled(*indices, size, Interpolation::nearest),
                              palette_of(*indices, stored), exif);
  }
  const Interpolation method = chosen ? *chosen : method_for(file, stored);
  const bool blends = method != Interpolation::nearest;
  if (blends && channels % 2 == 0) {
    return encode_png(stored.dtype() == DType::uint8
                          ? resampled_with_alpha<std::uint8_t>(stored, size, method)
                          : resampled_with_alpha<std::uint16_t>(stored, size, method),
                      PngAim::small, exif);
  }
  const Tensor shrunk = resampled(stored, size, method);
  return blends && is_lossy(file) ? encode_jpeg(shrunk, jpeg_quality, exif)
                                  : encode_png(shrunk, PngAim::small, exif);
}

}  // namespace headrace::recordtool

#include "ocr/data/transparency.hpp"

#include <algorithm>
#include <array>
#include <headrace/headrace.hpp>

#include "ocr/data/ink.hpp"
#include "png/writer.hpp"

namespace headrace::ocr {
namespace {

/// Spares most files a second decoding.
bool may_have_alpha(std::string_view file) {
  constexpr std::size_t colour_type = 25;
  constexpr unsigned with_alpha = 4;
  if (!file.starts_with("\x89PNG") || file.size() <= colour_type) return false;
  return (static_cast<std::uint8_t>(file[colour_type]) & with_alpha) != 0 ||
         file.substr(0, file.find("IDAT")).find("tRNS") != std::string_view::npos;
}

Tensor grey_and_alpha(const std::string& file) {
  Element decoded;
  from_tensors(Element{{"image", file}})
      .decode_image("image", {.channels = 2})
      .iterate({.threads = 1})
      .next(decoded);
  return std::move(decoded["image"]);
}

/// The pixels that are at least half as opaque as the most opaque.
struct Visible {
  explicit Visible(const Tensor& image) {
    const std::span values = image.values<std::uint8_t>();
    std::uint8_t most_alpha = 0;
    for (std::size_t i = 1; i < values.size(); i += 2) most_alpha = std::max(most_alpha, values[i]);
    const std::int64_t width = image.shape()[1];
    for (std::int64_t y = 0; y < image.shape()[0]; ++y) {
      std::int64_t last = -1;
      for (std::int64_t x = 0; x < width; ++x) {
        const std::uint8_t* pixel = &values[2 * (y * width + x)];
        if (2 * pixel[1] <= most_alpha) continue;
        ++levels[pixel[0]];
        ++count;
        if (last >= 0) gaps += x - last - 1;
        last = x;
      }
    }
  }

  std::array<double, 256> levels{};
  std::int64_t count = 0;
  std::int64_t gaps = 0;  // The other pixels that lie between two of these in a row.
};

/// Paper is all of a piece, where letters have gaps between them.
bool is_light_letters(const Visible& visible) {
  return 5 * visible.gaps > visible.count && quantile(visible.levels, 0.5) > 128;
}

}  // namespace

std::optional<std::string> with_light_letters_darkened(const std::string& file) try {
  if (!may_have_alpha(file)) return {};
  Tensor image = grey_and_alpha(file);
  if (!is_light_letters(Visible(image))) return {};
  const std::span values = image.values<std::uint8_t>();
  for (std::size_t i = 0; i < values.size(); i += 2) values[i] = 255 - values[i];
  return encode_png(image, PngAim::quick);
} catch (const DataError&) {
  return {};  // Decoding it for good will say why, and name the file.
}

}  // namespace headrace::ocr

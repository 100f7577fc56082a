#include "pages/cutter.hpp"

#include <fmt/format.h>
#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <headrace/headrace.hpp>
#include <memory>
#include <numeric>
#include <span>

#include "pages/outlines.hpp"
#include "tiff/tiff.hpp"

namespace headrace::pages {
namespace {

using Colour = std::array<std::uint8_t, 3>;

/// An image's rows, for reading.
struct Scan {
  explicit Scan(const Tensor& image)
      : height(image.shape()[0]),
        width(image.shape()[1]),
        channels(image.shape()[2]),
        values(image.values<std::uint8_t>().data()) {}

  /// Past an edge, the edge's pixel.
  const std::uint8_t* at(std::int64_t x, std::int64_t y) const {
    const std::int64_t row = std::clamp<std::int64_t>(y, 0, height - 1);
    return values + (row * width + std::clamp<std::int64_t>(x, 0, width - 1)) * channels;
  }

  std::int64_t height;
  std::int64_t width;
  std::int64_t channels;
  const std::uint8_t* values;
};

/// Grey or RGB, on white where the file has alpha.
Tensor decode_scan(const std::string& file, DecodeImageOptions options) {
  Element row;
  from_tensors({{"image", file}}).decode_image("image", options).iterate({.threads = 1}).next(row);
  const auto channels = static_cast<int>(row["image"].shape()[2]);
  if (channels % 2 == 1) return std::move(row["image"]);
  options.channels = channels - 1;
  return decode_scan(file, options);
}

/// Whether a JPEG file asks to be turned or mirrored in a way that keeps its width and height.
bool turns_within_its_frame(std::string_view file) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(file.data()),
                              static_cast<unsigned>(file.size())),
      exif_data_unref);
  if (!exif) return false;
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return false;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 2 && orientation <= 4;
}

Point scale_between(const Page& page, const Tensor& pixels) {
  return {static_cast<double>(pixels.shape()[1]) / page.width,
          static_cast<double>(pixels.shape()[0]) / page.height};
}

bool keeps_proportions(const Point& scale) { return std::abs(scale.x / scale.y - 1) < 0.01; }

/// The median over the line and a little around it, as an outline may hug the ink.
Colour paper_colour(const Scan& scan, const Bounds& line) {
  const double thickness = std::min(line.most.x - line.least.x, line.most.y - line.least.y);
  const double margin = std::max(thickness / 4, 8.0);
  const auto within = [](double place, std::int64_t side) {
    return std::clamp<std::int64_t>(std::llround(place), 0, side - 1);
  };
  const std::int64_t left = within(line.least.x - margin, scan.width);
  const std::int64_t right = within(line.most.x + margin, scan.width);
  const std::int64_t top = within(line.least.y - margin, scan.height);
  const std::int64_t bottom = within(line.most.y + margin, scan.height);
  Colour paper{};
  for (std::int64_t channel = 0; channel < scan.channels; ++channel) {
    std::array<std::int64_t, 256> counts{};
    for (std::int64_t y = top; y <= bottom; ++y) {
      for (std::int64_t x = left; x <= right; ++x) ++counts[scan.at(x, y)[channel]];
    }
    std::int64_t darker_half = (right - left + 1) * (bottom - top + 1) / 2;
    while ((darker_half -= counts[paper[channel]]) >= 0) ++paper[channel];
  }
  return paper;
}

/// Non-zero for the pixels in a polygon or on its edges. Its points must lie within the size.
std::vector<std::uint8_t> mask_of(const Points& polygon, std::int64_t height, std::int64_t width) {
  std::vector<std::uint8_t> mask(height * width);
  const auto for_each_edge = [&](auto use) {
    for (std::size_t i = 0; i < polygon.size(); ++i) {
      use(polygon[i], polygon[(i + 1) % polygon.size()]);
    }
  };
  // Each edge changes the winding number from where it crosses a row.
  for_each_edge([&](const Point& from, const Point& to) {
    const std::int64_t end = std::llround(std::ceil(std::max(from.y, to.y)));
    for (std::int64_t y = std::llround(std::ceil(std::min(from.y, to.y))); y < end; ++y) {
      const double x = std::lerp(from.x, to.x, (static_cast<double>(y) - from.y) / (to.y - from.y));
      mask[y * width + std::llround(x)] += to.y > from.y ? 1 : 255;
    }
  });
  for (auto row = mask.begin(); row != mask.end(); row += width) {
    std::partial_sum(row, row + width, row);
  }
  for_each_edge([&](const Point& from, const Point& to) {
    const std::int64_t steps =
        std::llround(std::ceil(std::max(std::abs(to.x - from.x), std::abs(to.y - from.y))));
    for (std::int64_t step = 0; step < steps; ++step) {
      const double along = static_cast<double>(step) / static_cast<double>(steps);
      mask[std::llround(std::lerp(from.y, to.y, along)) * width +
           std::llround(std::lerp(from.x, to.x, along))] = 1;
    }
  });
  return mask;
}

/// Bilinear, so a pixel's own place gives its very value.
void sample(const Scan& scan, const Point& place, std::uint8_t* into) {
  const Point corner{std::floor(place.x), std::floor(place.y)};
  const auto x = static_cast<std::int64_t>(corner.x);
  const auto y = static_cast<std::int64_t>(corner.y);
  const std::array near{scan.at(x, y), scan.at(x + 1, y), scan.at(x, y + 1), scan.at(x + 1, y + 1)};
  for (std::int64_t channel = 0; channel < scan.channels; ++channel) {
    const double upper =
        near[0][channel] + (near[1][channel] - near[0][channel]) * (place.x - corner.x);
    const double lower =
        near[2][channel] + (near[3][channel] - near[2][channel]) * (place.x - corner.x);
    into[channel] =
        static_cast<std::uint8_t>(std::lround(upper + (lower - upper) * (place.y - corner.y)));
  }
}

}  // namespace

Cutter::Cutter(const Page& page, std::string image_file) {
  if (tiff::is_tiff(image_file)) {
    image_file = tiff::to_png(image_file, DecodeImageOptions().max_pixels, PngAim::quick);
  }
  pixels_ = decode_scan(image_file, {});
  if (turns_within_its_frame(image_file)) {
    doubt_ = "its image's EXIF data turns it, and its coordinates are taken to be after that turn";
  }
  if (page.width <= 0 || page.height <= 0) {
    if (page.is_in_pixels) return;
    throw Error("it does not fit a page that is not measured in pixels, and has no size.");
  }
  scale_ = scale_between(page, pixels_);
  if (!keeps_proportions(scale_)) {
    // Some editors pay no heed to EXIF data.
    Tensor stored = decode_scan(image_file, {.apply_orientation = false});
    scale_ = scale_between(page, stored);
    if (!keeps_proportions(scale_)) {
      throw Error(fmt::format(
          "it is {} by {} pixels, and the page is {} by {}. Use the image that was transcribed.",
          pixels_.shape()[1], pixels_.shape()[0], page.width, page.height));
    }
    pixels_ = std::move(stored);
  }
  if (page.is_in_pixels && doubt_.empty() && (scale_.x != 1 || scale_.y != 1)) {
    doubt_ = "its image has another size than it says, so its coordinates are scaled to fit";
  }
}

Points Cutter::outline_in_pixels(const Line& line) const {
  if (!line.fault.empty()) throw Error(line.fault);
  const Point last{static_cast<double>(pixels_.shape()[1] - 1),
                   static_cast<double>(pixels_.shape()[0] - 1)};
  const double leeway = std::max(last.x, last.y) / 10;
  Points outline;
  for (const auto& [x, y] : line.outline) {
    const Point place{x * scale_.x, y * scale_.y};
    const Point inside{std::clamp(place.x, 0.0, last.x), std::clamp(place.y, 0.0, last.y)};
    if (!(std::hypot(place.x - inside.x, place.y - inside.y) <= leeway + 1)) {
      throw Error(fmt::format("its point {},{} is far outside the image of {} by {} pixels.", x, y,
                              pixels_.shape()[1], pixels_.shape()[0]));
    }
    outline.push_back(inside);
  }
  const auto [least, most] = bounds_of(outline);
  if (most.x - least.x >= 1 && most.y - least.y >= 1) return outline;
  throw Error("its outline holds nothing of the image.");
}

Tensor Cutter::cut(const Line& line) const {
  const Scan scan(pixels_);
  Points outline = outline_in_pixels(line);
  const Colour paper = paper_colour(scan, bounds_of(outline));

  // Turning blurs a little, and recognisers cope with a slight skew.
  const double turn = std::abs(line.turn) < 2 ? 0 : line.turn;
  for (Point& point : outline) point = turned(point, turn);
  const auto [least, most] = bounds_of(outline);
  const Point origin{std::round(least.x), std::round(least.y)};
  const Point last{std::round(most.x) - origin.x, std::round(most.y) - origin.y};
  for (Point& point : outline) {
    point = {std::clamp(point.x - origin.x, 0.0, last.x),
             std::clamp(point.y - origin.y, 0.0, last.y)};
  }

  const std::int64_t height = std::llround(last.y) + 1;
  const std::int64_t width = std::llround(last.x) + 1;
  // Set level, a diagonal across a long and thin image would be far larger than that.
  if (height * width > 4 * scan.height * scan.width) {
    throw Error("when it is set level, it is far larger than the image.");
  }
  const std::vector<std::uint8_t> mask = mask_of(outline, height, width);
  Tensor image(DType::uint8, {height, width, scan.channels});
  std::uint8_t* pixel = image.values<std::uint8_t>().data();
  const Point across = turned({1, 0}, -turn);
  for (std::int64_t y = 0; y < height; ++y) {
    Point place = turned({origin.x, origin.y + static_cast<double>(y)}, -turn);
    for (const std::uint8_t is_inside : std::span(mask).subspan(y * width, width)) {
      if (is_inside != 0) {
        sample(scan, place, pixel);
      } else {
        std::copy_n(paper.begin(), scan.channels, pixel);
      }
      pixel += scan.channels;
      place = {place.x + across.x, place.y + across.y};
    }
  }
  return image;
}

}  // namespace headrace::pages

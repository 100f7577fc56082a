#include "lib/image/warp.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <headrace/error.hpp>
#include <limits>
#include <numbers>

#include "lib/image/pixel_bytes.hpp"

namespace headrace::image {
namespace {

/// One frame's warp.
struct Warping {
  bool is_inside(const Point& point) const {
    return point.x >= 0 && point.x < static_cast<double>(size.width) && point.y >= 0 &&
           point.y < static_cast<double>(size.height);
  }

  /// Calls `write(point, pixel)` for each pixel whose source is inside, and fills the others.
  template <class Write>
  void for_each_source(std::byte* to, Write write) const {
    for (std::int64_t y = 0; y < size.height; ++y) {
      for (std::int64_t x = 0; x < size.width; ++x, to += fill.size()) {
        const Point point = source({static_cast<double>(x) + 0.5, static_cast<double>(y) + 0.5});
        if (is_inside(point)) {
          write(point, to);
        } else {
          std::ranges::copy(fill, to);
        }
      }
    }
  }

  Affine source;
  Size size;
  std::span<const std::byte> fill;  // One pixel.
};

/// Pillow steps through a slanted image in 65,536ths of a pixel, if no corner is far away.
bool suits_fixed_point(const Warping& how) {
  const Affine& source = how.source;
  const bool only_shifts = source.a == 1 && source.e == 1;
  if (source.b == 0 && source.d == 0 && !only_shifts) return false;
  const auto height = static_cast<double>(how.size.height);
  const auto width = static_cast<double>(how.size.width);
  return std::ranges::all_of(
      std::array<Point, 4>{{{0, 0}, {width, 0}, {0, height}, {width, height}}},
      [&](const Point& corner) {
        const auto [x, y] = source(corner);
        return std::abs(x) < 32768 && std::abs(y) < 32768;
      });
}

template <class Bytes>
void warp_in_fixed_point(const std::byte* from, const Warping& how, Bytes bytes, std::byte* to) {
  const auto fixed = [](double value) {
    return static_cast<std::int64_t>(std::floor(value * 65536 + 0.5));
  };
  const auto [a, b, c, d, e, f] = how.source;
  const std::array first{fixed(c + a * 0.5 + b * 0.5), fixed(f + d * 0.5 + e * 0.5)};
  const std::array across{fixed(a), fixed(d)};
  const std::array down{fixed(b), fixed(e)};
  const auto height = static_cast<std::uint64_t>(how.size.height);
  const auto width = static_cast<std::uint64_t>(how.size.width);
  const std::byte* const fill = how.fill.data();
  for (std::int64_t y = 0; y < how.size.height; ++y) {
    std::int64_t fine_x = first[0] + y * down[0];
    std::int64_t fine_y = first[1] + y * down[1];
    for (std::uint64_t x = 0; x < width;
         ++x, fine_x += across[0], fine_y += across[1], to += bytes) {
      const auto column = static_cast<std::uint64_t>(fine_x >> 16);
      const auto row = static_cast<std::uint64_t>(fine_y >> 16);
      std::memcpy(to, column < width && row < height ? from + (row * width + column) * bytes : fill,
                  bytes);
    }
  }
}

void warp_nearest(const std::byte* from, const Warping& how, std::byte* to) {
  with_pixel_bytes(std::ssize(how.fill), [&](auto bytes) {
    if (suits_fixed_point(how)) {
      warp_in_fixed_point(from, how, bytes, to);
      return;
    }
    how.for_each_source(to, [&](const Point& point, std::byte* pixel) {
      const std::int64_t index =
          static_cast<std::int64_t>(point.y) * how.size.width + static_cast<std::int64_t>(point.x);
      std::memcpy(pixel, from + index * bytes, bytes);
    });
  });
}

double between(const std::array<double, 2>& values, double share) {
  return values[0] + (values[1] - values[0]) * share;
}

/// The cubic through the middle two, whose slope at each is the difference of its neighbours.
double between(const std::array<double, 4>& values, double share) {
  const auto [before, left, right, after] = values;
  const double square = 2 * (before - left) + right - after;
  const double cube = left - before - right + after;
  return left + share * (right - before + share * (square + share * cube));
}

/// The pixels around a place along one axis. The edge repeats.
template <std::size_t Count>
struct Neighbours {
  Neighbours(double place, std::int64_t side, std::int64_t stride) {
    const auto within = static_cast<std::int64_t>(place);
    const std::int64_t before = within - (place - static_cast<double>(within) < 0.5 ? 1 : 0);
    share = place - 0.5 - static_cast<double>(before);
    std::int64_t index = before + 1 - std::int64_t{Count / 2};
    for (std::int64_t& offset : offsets)
      offset = std::clamp<std::int64_t>(index++, 0, side - 1) * stride;
  }

  std::array<std::int64_t, Count> offsets{};
  double share;
};

template <class T, std::size_t Count>
void warp_smoothly(const std::byte* frame, const Warping& how, std::byte* to) {
  const auto channels = static_cast<std::int64_t>(how.fill.size() / sizeof(T));
  how.for_each_source(to, [&](const Point& point, std::byte* pixel) {
    const Neighbours<Count> rows(point.y, how.size.height, how.size.width * channels);
    const Neighbours<Count> columns(point.x, how.size.width, channels);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const T* from = reinterpret_cast<const T*>(frame) + channel;
      std::array<double, Count> along_rows{};
      for (std::size_t i = 0; i < Count; ++i) {
        std::array<double, Count> row{};
        for (std::size_t k = 0; k < Count; ++k) row[k] = from[rows.offsets[i] + columns.offsets[k]];
        along_rows[i] = between(row, columns.share);
      }
      double value = between(along_rows, rows.share);
      if constexpr (std::integral<T>)
        value = std::clamp<double>(value, 0, std::numeric_limits<T>::max());
      reinterpret_cast<T*>(pixel)[channel] = static_cast<T>(value);
    }
  });
}

template <std::size_t Count>
auto smooth_warp_for(DType dtype) {
  if (dtype == DType::uint8) return warp_smoothly<std::uint8_t, Count>;
  if (dtype == DType::uint16) return warp_smoothly<std::uint16_t, Count>;
  if (dtype == DType::float32) return warp_smoothly<float, Count>;
  throw Error(fmt::format("only uint8, uint16 and float32 are interpolated, not {}.", dtype));
}

}  // namespace

Affine Affine::inverse() const {
  const double determinant = a * e - b * d;
  return {e / determinant,  -b / determinant, (b * f - c * e) / determinant,
          -d / determinant, a / determinant,  (c * d - a * f) / determinant};
}

Affine source_under(const Distortion& distortion) {
  const auto [centre, angle, translation, scale, shear] = distortion;
  constexpr double radians = std::numbers::pi / 180;
  // The image is sheared up and down, then sideways, and then turned. That keeps areas, so the
  // inverse has the same four numbers.
  const double turn = angle * radians;
  const double rise = shear.y * radians;
  const double slant = std::tan(shear.x * radians);
  const double cosine = std::cos(turn - rise) / std::cos(rise);
  const double sine = std::sin(turn - rise) / std::cos(rise);
  Affine source{.a = (std::cos(turn) - sine * slant) / scale,
                .b = (std::sin(turn) + cosine * slant) / scale,
                .d = -sine / scale,
                .e = cosine / scale};
  const Point moved = source({-centre.x - translation.x, -centre.y - translation.y});
  source.c = moved.x + centre.x;
  source.f = moved.y + centre.y;
  return source;
}

void warp(const Tensor& image, const Affine& source, Interpolation method,
          std::span<const double> fill, Tensor& out) {
  thread_local Tensor numbers;
  thread_local Tensor pixel;
  const std::span channels = numbers.reset<double>({channels_of_image(image.shape())});
  for (std::size_t i = 0; i < channels.size(); ++i) channels[i] = fill[i % fill.size()];
  convert_values(numbers, image.dtype(), pixel);

  const Warping how{source, size_of_image(image.shape()), pixel.bytes()};
  auto* warp_frame = warp_nearest;
  if (method == Interpolation::bilinear) warp_frame = smooth_warp_for<2>(image.dtype());
  if (method == Interpolation::bicubic) warp_frame = smooth_warp_for<4>(image.dtype());
  out.reset(image.dtype(), image.shape());
  for_each_frame(image, out,
                 [&](const std::byte* from, std::byte* to) { warp_frame(from, how, to); });
}

}  // namespace headrace::image

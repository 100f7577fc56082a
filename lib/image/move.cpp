#include "lib/image/move.hpp"

#include <algorithm>
#include <bit>

#include "lib/core/values.hpp"

namespace headrace::image {
namespace {

/// Without the padding.
Scaling visible_part_of(const Scaling& scaling) {
  return {scaling.source, scaling.scaled, overlap_of(scaling.window, {.size = scaling.scaled})};
}

void scale_and_cut(const Scaling& how, const Excerpt& excerpt, const Sampling& sampling,
                   double fill, Tensor& pixels, Tensor& spare) {
  Box held = excerpt.box;  // Where the pixels lie in the scaled image.
  held.top -= how.source.top;
  held.left -= how.source.left;
  if (how.scaled != how.source.size) {
    const Scaling visible = visible_part_of(how);
    resize(pixels, excerpt, visible, sampling, spare);
    swap(pixels, spare);
    held = visible.window;
  }
  if (how.window == held) return;
  const Box box{how.window.top - held.top, how.window.left - held.left, how.window.size};
  if (overlap_of(how.window, held) == how.window) {
    crop(pixels, box, spare);
  } else {
    Tensor value;
    convert_values(fill, pixels.dtype(), value);
    crop_or_pad(pixels, box, value, spare);
  }
  swap(pixels, spare);
}

/// Takes points to their new places.
struct FollowMove {
  Affine operator()(const Affine& source) const { return source.inverse(); }

  Affine operator()(const Turn& flip) const {
    return {.a = flip.left_right ? -1.0 : 1.0,
            .c = flip.left_right ? static_cast<double>(size.width) : 0.0,
            .e = flip.up_down ? -1.0 : 1.0,
            .f = flip.up_down ? static_cast<double>(size.height) : 0.0};
  }

  Affine operator()(const Scaling& how) const {
    const auto [source, scaled, window] = how;
    const double across =
        static_cast<double>(scaled.width) / static_cast<double>(source.size.width);
    const double down =
        static_cast<double>(scaled.height) / static_cast<double>(source.size.height);
    return {.a = across,
            .c = -across * static_cast<double>(source.left) - static_cast<double>(window.left),
            .e = down,
            .f = -down * static_cast<double>(source.top) - static_cast<double>(window.top)};
  }

  Size size;
};

/// Turns pixels along a side into fractions of it. False if nothing of them lies on it.
bool clip_to_side(std::span<const double> places, std::int64_t side, float& low, float& high) {
  const auto [least, most] = std::ranges::minmax(places);
  const double start = least / static_cast<double>(side);
  const double end = most / static_cast<double>(side);
  low = static_cast<float>(std::clamp(start, 0.0, 1.0));
  high = static_cast<float>(std::clamp(end, 0.0, 1.0));
  // What only touches the edge from outside seems to reach in by float32's rounding.
  constexpr double hair = 1e-5;
  return !(start < -hair && end < hair) && !(end > 1 + hair && start > 1 - hair);
}

}  // namespace

Excerpt excerpt_for(const Move& move, const Size& size, const Sampling& sampling, int reduction) {
  const auto* scaling = std::get_if<Scaling>(&move);
  return scaling ? excerpt_for(visible_part_of(*scaling), sampling, reduction)
                 : Excerpt{.box = {.size = size}};
}

int spare_factor_of(const Move& move) {
  const auto* how = std::get_if<Scaling>(&move);
  if (how == nullptr) return 1;
  const std::int64_t factor = std::min(how->source.size.height / how->scaled.height,
                                       how->source.size.width / how->scaled.width);
  return static_cast<int>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(factor, 1, max_pixels)));
}

void move_pixels(const Move& move, const Excerpt& excerpt, const Sampling& sampling, double fill,
                 Tensor& pixels, Tensor& spare) {
  if (const auto* scaling = std::get_if<Scaling>(&move)) {
    scale_and_cut(*scaling, excerpt, sampling, fill, pixels, spare);
  } else if (const auto* source = std::get_if<Affine>(&move)) {
    warp(pixels, *source, sampling.method, {&fill, 1}, spare);
    swap(pixels, spare);
  } else if (std::get<Turn>(move) != Turn()) {
    turn(pixels, std::get<Turn>(move), spare);
    swap(pixels, spare);
  }
}

std::optional<Bounds> move_bounds(const Move& move, const Size& size, const Bounds& bounds) {
  const Affine follow = std::visit(FollowMove{size}, move);
  std::array<double, 4> xs{};
  std::array<double, 4> ys{};
  for (std::size_t corner = 0; corner < 4; ++corner) {
    const Point moved = follow({bounds[corner % 2 * 2 + 1] * static_cast<double>(size.width),
                                bounds[corner / 2 * 2] * static_cast<double>(size.height)});
    xs[corner] = moved.x;
    ys[corner] = moved.y;
  }
  const auto* scaling = std::get_if<Scaling>(&move);
  const Size after = scaling ? scaling->window.size : size;
  Bounds result{};
  if (!clip_to_side(ys, after.height, result[0], result[2])) return {};
  if (!clip_to_side(xs, after.width, result[1], result[3])) return {};
  return result;
}

}  // namespace headrace::image

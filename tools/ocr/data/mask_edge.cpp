#include "ocr/data/mask_edge.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace headrace::ocr {
namespace {

/// What `pick` makes of the columns within `reach` of each.
std::vector<int> filtered(const std::vector<int>& columns, int reach, auto pick) {
  std::vector<int> result(columns.size());
  const auto size = static_cast<int>(columns.size());
  for (int x = 0; x < size; ++x) {
    const int first = std::max(x - reach, 0);
    result[x] = pick(std::span(columns).subspan(first, std::min(x + reach + 1, size) - first));
  }
  return result;
}

/// Whether all lie within a pixel of the line from the first to the last.
bool is_straight(std::span<const int> depths) {
  const int run = static_cast<int>(depths.size()) - 1;
  const int rise = depths.back() - depths.front();
  for (int x = 1; x < run; ++x) {
    if (std::abs((depths[x] - depths.front()) * run - rise * x) >= run) return false;
  }
  return true;
}

}  // namespace

Depths depths_of(const Cutout& image, int level, int tolerance, bool from_top) {
  Depths depths(image.width());
  for (int depth = 0; depth < image.height(); ++depth) {
    const auto row = image.row(from_top ? depth : image.height() - 1 - depth);
    for (std::size_t x = 0; x < row.size(); ++x) {
      depths[x] += static_cast<int>(depths[x] == depth) &
                   static_cast<int>(std::abs(row[x] - level) <= tolerance);
    }
  }
  return depths;
}

Depths without_inroads(const Depths& exact, int width) {
  const int reach = width / 2;
  Depths depths = filtered(filtered(exact, reach, std::ranges::min), reach, std::ranges::max);
  for (std::size_t x = 0; x < depths.size(); ++x) {
    if (exact[x] - depths[x] <= std::min(width / 5, 4)) depths[x] = exact[x];
  }
  return depths;
}

Depths without_hidden_strokes(const Depths& exact, int thickness) {
  const int hairline = (thickness + 7) / 14;
  const int reach = thickness / 5;
  const std::vector<int> on_straight =
      filtered(filtered(exact, reach, is_straight), reach, std::ranges::max);
  const Depths paper_beside = filtered(exact, thickness / 4, std::ranges::min);
  Depths depths = without_inroads(exact, thickness / 3);
  for (std::size_t x = 0; x < depths.size(); ++x) {
    const bool is_stem = exact[x] - depths[x] > thickness / 4;
    if (on_straight[x] == 0) depths[x] = std::max(depths[x] - hairline, 0);
    if (is_stem) depths[x] = std::min(depths[x], paper_beside[x]);
  }
  return depths;
}

}  // namespace headrace::ocr

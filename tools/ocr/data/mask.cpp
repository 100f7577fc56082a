#include "ocr/data/mask.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <set>

#include "ocr/data/ink.hpp"
#include "ocr/data/mask_edge.hpp"

namespace headrace::ocr {
namespace {

constexpr int flat_tolerance = 8;   // Levels, which lossy compression leaves in a flat area.
constexpr int least_contrast = 16;  // A mask that is nearer to the paper does no harm.
constexpr int least_thickness = 8;  // Rows, in fewer of which there is no text.

/// Where the pixels of one level that reach in from above and below end.
struct Outline {
  Outline(const Cutout& image, int level, int tolerance)
      : height(image.height()),
        sides{depths_of(image, level, tolerance, true), depths_of(image, level, tolerance, false)},
        right(image.width()) {
    while (left < right && thickness_at(left) == 0) ++left;
    while (left < right && thickness_at(right - 1) == 0) --right;
  }

  int thickness_at(int x) const { return std::max(height - sides[0][x] - sides[1][x], 0); }
  int margin(int side) const { return std::ranges::min(sides[side]); }

  /// Of a number for each column, over those that it encloses.
  double mean(const auto& of_column) const {
    double sum = 0;
    for (int x = left; x < right; ++x) sum += of_column(x);
    return sum / std::max(right - left, 1);
  }

  int thickness() const {
    return static_cast<int>(mean([&](int x) { return thickness_at(x); }));
  }

  /// The share of columns that the level fills, as paper does between letters.
  double gaps() const {
    return mean([&](int x) { return thickness_at(x) == 0; });
  }

  Outline adjusted(Depths (*adjust)(const Depths&, int), int size) const {
    Outline result = *this;
    for (Depths& side : result.sides) side = adjust(side, size);
    return result;
  }

  int height;
  std::array<Depths, 2> sides;  // From the top, and from the bottom.
  int left = 0;                 // The columns before it, and from the next on, are all that level.
  int right;
};

/// What an outline encloses.
struct Contents {
  /// `darker_share` of the pixels lie below the paper's level.
  Contents(const Cutout& image, const Outline& outline, int level, double darker_share) {
    std::array<double, 256> counts{};
    for (int y = 0; y < image.height(); ++y) {
      const auto row = image.row(y);
      for (int x = outline.left; x < outline.right; ++x) {
        if (y >= outline.sides[0][x] && y < image.height() - outline.sides[1][x]) ++counts[row[x]];
      }
    }
    paper = static_cast<int>(quantile(counts, darker_share));
    darkest = static_cast<int>(quantile(counts, 0.02));
    lightest = static_cast<int>(quantile(counts, 0.98));
    for (int near = 0; near < 256; ++near) {
      if (std::abs(near - level) <= flat_tolerance) share_of_level += counts[near];
    }
    share_of_level /= std::accumulate(counts.begin(), counts.end(), 0.0);
  }

  /// Whether strokes may be of the level, and so be taken for a part of the mask.
  bool has_level() const { return share_of_level > 0.05; }

  int paper = 0;
  int darkest = 0;
  int lightest = 0;
  double share_of_level = 0;
};

/// Whether there is a margin above and below, which is straight but for the strokes that touch it.
bool is_box(const Outline& outline) {
  return std::ranges::all_of(std::array{0, 1}, [&](int side) {
    const int margin = outline.margin(side);
    return margin > 0 &&
           outline.mean([&](int x) { return outline.sides[side][x] == margin; }) > 0.6;
  });
}

/// Whether the edges jump less often than those of letters do.
bool is_smooth(const Outline& outline) {
  const int thickness = outline.thickness();
  const auto jumps = [&](int x) {
    const int before = std::max(x - 2, outline.left);
    return std::abs(outline.thickness_at(x) - outline.thickness_at(before)) > thickness / 4;
  };
  return outline.mean(jumps) * thickness < 1.5;
}

/// Whether both edges run level for long stretches, as those of words' boxes do. So do the serifs
/// of light letters on dark, but capitals have theirs at the margins, and small letters are open
/// between them.
bool is_boxed_words(const Outline& exact, const Outline& smooth) {
  const int thickness = exact.thickness();
  if (exact.right - exact.left < 4 * thickness || 5 * thickness < 2 * exact.height) return false;
  const int thin = smooth.thickness() / 4;
  if (exact.mean([&](int x) { return exact.thickness_at(x) < thin; }) > 0.13) return false;
  const int stretch = thickness / 4;
  return std::ranges::all_of(exact.sides, [&](const Depths& side) {
    const int margin = std::ranges::min(side);
    const auto runs_level = [&](int x) {
      return x >= stretch && side[x] == side[x - stretch] && side[x] > margin &&
             exact.thickness_at(x) > 0;
    };
    return exact.mean(runs_level) > 0.33;
  });
}

/// With three levels, the mask is the one that the text lacks. With two, the paper around heavy
/// letters looks like a mask, and only the outline tells. In doubt, the text is dark on light.
bool is_mask(int level, const Contents& inside, const Outline& exact, const Outline& smooth) {
  const bool like_paper = std::abs(level - inside.paper) <= least_contrast;
  const bool has_text = inside.lightest - inside.darkest > 2 * least_contrast;
  if (like_paper || !has_text) return false;
  if (level < inside.paper && is_boxed_words(exact, smooth)) return true;
  if (inside.share_of_level > 0.45) return false;
  const bool dark_on_light =
      inside.paper > 80 && inside.darkest < inside.paper - 2 * least_contrast;
  const int length = exact.right - exact.left;
  const int thickness = smooth.thickness();
  if (level > inside.paper) {
    if (dark_on_light && inside.share_of_level < 0.15) return is_smooth(exact);
    return length > 4 * thickness && (is_box(exact) || (!inside.has_level() && is_smooth(exact)));
  }
  const bool is_unbroken_line =
      length > 10 * thickness && exact.gaps() < 0.04 && 2 * thickness > exact.height;
  return length > thickness &&
         (!inside.has_level() || is_box(exact) || is_smooth(exact) || is_unbroken_line);
}

/// Whether more than a box is masked. Along one edge alone, ink may be a script's headline.
bool is_polygon(const Outline& smooth, const Contents& inside) {
  const auto reaches_in = [&](int side) {
    const int margin = smooth.margin(side);
    return smooth.mean([&](int x) { return smooth.sides[side][x] > margin; }) > 0.2;
  };
  return inside.has_level() ? reaches_in(0) && reaches_in(1) : reaches_in(0) || reaches_in(1);
}

/// Light letters that touch each other enclose an area, as paper in a dark mask does. But paper has
/// stretches that are longer than the line is thick.
bool has_stretches_above(const Cutout& image, int level, int thickness) {
  std::int64_t all = 0;
  std::int64_t in_stretches = 0;
  for (int y = 0; y < image.height(); ++y) {
    int run = 0;
    for (const std::uint8_t pixel : image.row(y)) {
      run = pixel > level ? run + 1 : 0;
      if (run > 0) ++all;
      if (run > thickness) in_stretches += run == thickness + 1 ? run : 1;
    }
  }
  return 20 * in_stretches > all;
}

void paint_outside(Cutout& image, const Outline& outline, int paper) {
  for (int y = 0; y < image.height(); ++y) {
    const auto row = image.row(y);
    for (std::size_t x = 0; x < row.size(); ++x) {
      if (y < outline.sides[0][x] || y >= image.height() - outline.sides[1][x]) row[x] = paper;
    }
  }
}

bool remove_mask_of(Cutout& image, int level) {
  // Between black and white, anything but one level may be shaded paper.
  const bool is_extreme = std::min(level, 255 - level) <= flat_tolerance;
  const Outline exact(image, level, is_extreme ? flat_tolerance : 0);
  const int thickness = exact.thickness();
  if (thickness < least_thickness || exact.gaps() > 0.08) return false;
  const Outline smooth = exact.adjusted(without_inroads, thickness);
  // Heavy print can fill more than half of its words' boxes.
  const bool may_be_crowded = level <= flat_tolerance && is_boxed_words(exact, smooth);
  const Contents inside(image, smooth, level, may_be_crowded ? 0.7 : 0.5);
  if (!is_mask(level, inside, exact, smooth)) return false;
  const bool may_be_letters = level < inside.paper && inside.has_level() && !is_box(exact);
  if (may_be_letters && !has_stretches_above(image, (level + inside.lightest) / 2, thickness)) {
    return false;
  }

  const bool polygon = is_polygon(smooth, inside);
  // A thin margin at just one end may be the first or last letter's stem.
  const int ends = exact.left + image.width() - exact.right;
  const bool box = exact.margin(0) + exact.margin(1) > 0 || ends > thickness / 2 ||
                   (exact.left > 0 && exact.right < image.width());
  if (!polygon && !box) return false;

  // This one takes in the mask's blurred edge. Patches of brighter paper have no edge at all.
  const Outline blurred(image, level, std::abs(level - inside.paper) * 3 / 4);
  const bool fades =
      level > inside.paper && blurred.thickness() < 0.85 * thickness && !is_box(exact);
  if (fades || blurred.thickness() < least_thickness) return false;
  if (polygon && inside.has_level() && !is_smooth(exact)) {
    paint_outside(image, blurred.adjusted(without_hidden_strokes, thickness), inside.paper);
  } else if (polygon) {
    paint_outside(image, blurred.adjusted(without_inroads, thickness / 3), inside.paper);
    if (!inside.has_level()) paint_outside(image, exact, inside.paper);
  }
  image.crop(blurred.left, blurred.margin(0), blurred.right, image.height() - blurred.margin(1));
  return true;
}

}  // namespace

void remove_mask(Cutout& image) {
  const auto top = image.row(0);
  const auto bottom = image.row(image.height() - 1);
  for (const int level : std::set<int>{top.front(), top.back(), bottom.front(), bottom.back()}) {
    if (remove_mask_of(image, level)) return;
  }
}

}  // namespace headrace::ocr

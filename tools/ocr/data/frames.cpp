#include "ocr/data/frames.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "ocr/data/ink.hpp"

namespace headrace::ocr {
namespace {

constexpr float side_margin = 0.125F;  // Blank paper at each end, in text heights.

/// Columns and rows of paper around the ink, so that sampling needs no test at the edges.
constexpr std::int64_t border_before = 1;
constexpr std::int64_t border_after = 2;

/// Moves each pixel towards the most or the least ink beside it.
void spread_ink(float spread, std::size_t height, std::span<float> frames) {
  if (spread == 0) return;
  const std::vector<float> old(frames.begin(), frames.end());
  const float sign = spread > 0 ? 1 : -1;
  for (std::size_t i = height; i + height < old.size(); ++i) {
    const float most = std::max({sign * old[i - height], sign * old[i - 1], sign * old[i],
                                 sign * old[i + 1], sign * old[i + height]});
    frames[i] += spread * (most - sign * old[i]);
  }
}

void roughen(const Distortion& distortion, std::span<float> frames) {
  const float weight = distortion.weight;
  for (float& ink : frames) ink += weight * ink * (1 - ink);
  const float amount = distortion.noise;
  if (amount == 0) return;
  Random noise(distortion.noise_seed);
  for (float& ink : frames) ink += amount * (2 * noise.uniform() - 1);
}

}  // namespace

Distortion Distortion::light(Random& random) {
  const auto at_times = [&](float low, float high) {
    return random.uniform() < 0.25F ? random.uniform(low, high) : 0;
  };
  Distortion drawn{.stretch = random.uniform(0.85F, 1.15F),
                   .zoom = random.uniform(0.9F, 1.1F),
                   .shift = random.uniform(-0.04F, 0.04F),
                   .wave = random.uniform(0, 0.03F),
                   .wavelength = random.uniform(2, 12),
                   .phase = random.uniform(0, 2 * std::numbers::pi_v<float>),
                   .shear = random.uniform(-0.12F, 0.12F),
                   .weight = random.uniform(-0.8F, 0.8F),
                   .noise = random.uniform(0, 0.2F),
                   .noise_seed = random.bits(),
                   .margin = at_times(0, 1),
                   .line_above = at_times(0.85F, 1.1F),
                   .line_below = at_times(0.85F, 1.1F),
                   .sway = random.uniform(0, 0.05F),
                   .spread = random.uniform(-0.4F, 0.5F)};
  // A sliver makes the band higher, and so the text smaller.
  if (drawn.line_above + drawn.line_below > 0) {
    drawn.stretch *= 0.93F;
    drawn.zoom *= 0.93F;
  }
  return drawn;
}

InkLine::InkLine(std::span<const std::uint8_t> grey, std::int64_t height)
    : height_(height),
      width_(std::ssize(grey) / height),
      pitch_(border_before + width_ + border_after),
      ink_((border_before + height_ + border_after) * pitch_) {
  const std::array<std::uint8_t, 256> ink = ink_by_level(grey);
  for (std::int64_t y = 0; y < height_; ++y) {
    std::ranges::transform(grey.subspan(y * width_, width_), &ink_[row_start(y)],
                           [&](std::uint8_t level) { return ink[level]; });
  }
  text_ = find_text();
}

std::int64_t InkLine::row_start(std::int64_t y) const {
  return (border_before + y) * pitch_ + border_before;
}

/// Least squares through the ink. In a word or two, ascenders would pass for skew, so the slope
/// shrinks to zero as the ink gets less oblong.
float InkLine::fit_slope() const {
  std::vector<int> column_counts(width_);
  std::vector<int> column_sums(width_);  // Of y.
  double sum_yy = 0;
  for (int y = 0; y < height_; ++y) {
    const auto row = std::span(ink_).subspan(row_start(y), width_);
    int row_count = 0;
    for (std::size_t x = 0; x < row.size(); ++x) {
      const int inked = solid(row[x]);
      row_count += inked;
      column_counts[x] += inked;
      column_sums[x] += inked != 0 ? y : 0;
    }
    sum_yy += static_cast<double>(row_count) * y * y;
  }
  double count = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 0;
  double sum_xy = 0;
  for (std::int64_t column = 0; column < width_; ++column) {
    const auto x = static_cast<double>(column);
    count += column_counts[column];
    sum_x += column_counts[column] * x;
    sum_xx += column_counts[column] * x * x;
    sum_y += column_sums[column];
    sum_xy += column_sums[column] * x;
  }
  const double spread = (count * sum_xx - sum_x * sum_x) + 50 * (count * sum_yy - sum_y * sum_y);
  return spread > 0 ? static_cast<float>((count * sum_xy - sum_x * sum_y) / spread) : 0;
}

InkLine::Band InkLine::whole_image() const {
  const auto height = static_cast<float>(height_);
  return {.middle = height / 2, .height = height};
}

InkLine::Band InkLine::find_text() const {
  Band band = whole_image();
  const float steepest = band.height / static_cast<float>(width_);
  band.slope = std::clamp(fit_slope(), -steepest, steepest);

  // Rows of ink with the skew taken out, which may move them half a height either way.
  std::vector<double> profile(2 * height_ + 2);
  const std::int64_t raised = height_ / 2 + 1;
  const auto offset_at = [&](std::int64_t x) {
    return raised - std::lround(band.slope * static_cast<float>(2 * x - width_) / 2);
  };
  for (std::int64_t first = 0, end = 0; first < width_; first = end) {
    const std::int64_t offset = offset_at(first);
    while (end < width_ && offset_at(end) == offset) ++end;
    for (std::int64_t y = 0; y < height_; ++y) {
      int count = 0;
      for (const std::uint8_t ink : std::span(ink_).subspan(row_start(y) + first, end - first))
        count += solid(ink);
      profile[y + offset] += count;
    }
  }
  if (std::ranges::max(profile) == 0) return band;
  const auto row_at = [&](double share) {
    return quantile(profile, share) - static_cast<float>(raised);
  };

  const float top = row_at(0.004);
  const float bottom = row_at(0.996);
  band.height = std::max(band_height(profile), band.height / 4);
  band.middle = std::max((row_at(0.15) + row_at(0.85)) / 2, bottom - band.height / 2);
  band.middle = std::min(band.middle, top + band.height / 2);
  return band;
}

InkLine::Placement InkLine::place(const Framing& framing, const Distortion& distortion) const {
  if (framing.width > 0)
    return {.band = whole_image(), .columns = static_cast<float>(framing.width)};
  const auto height = static_cast<float>(framing.height);
  return {.band = text_,
          .columns = static_cast<float>(width_) / text_.height * height,
          .margin = (side_margin + distortion.margin) * height};
}

std::int64_t InkLine::frame_count(const Framing& framing, const Distortion& distortion) const {
  const Placement placement = place(framing, distortion);
  const float columns = placement.columns * distortion.stretch + 2 * placement.margin;
  return std::lround(std::ceil(columns / static_cast<float>(framing.columns)));
}

float InkLine::frame_start(const Framing& framing, float frame) const {
  const Placement placement = place(framing, {});
  const float column = frame * static_cast<float>(framing.columns) - placement.margin;
  const float share = column / placement.columns;
  return framing.right_to_left ? 1 - share : share;
}

/// Bilinear, with paper all around the image. A pixel's centre is at its index and a half.
inline float InkLine::sample(float x, float y) const {
  // From here on, whole numbers are the centres of the bordered pixels.
  x = std::min(std::max(x + 0.5F, 0.0F), static_cast<float>(border_before + width_));
  y = std::min(std::max(y + 0.5F, 0.0F), static_cast<float>(border_before + height_));
  const auto left = static_cast<std::int64_t>(x);
  const auto top = static_cast<std::int64_t>(y);
  const float across = x - static_cast<float>(left);
  const float down = y - static_cast<float>(top);
  const auto along = [&](std::int64_t row) {
    const std::uint8_t* pair = &ink_[row * pitch_ + left];
    return static_cast<float>(pair[0]) + across * static_cast<float>(pair[1] - pair[0]);
  };
  const float above = along(top);
  return (above + down * (along(top + 1) - above)) * (1 / full_ink);
}

void InkLine::write_frames(const Framing& framing, const Distortion& distortion,
                           std::span<float> frames) const {
  const auto [band, columns, margin] = place(framing, distortion);
  const auto width = static_cast<float>(width_);
  const float pixel = 1 / static_cast<float>(framing.height);  // In text heights.
  std::vector<float> rightwards(framing.height);
  std::vector<float> downwards(framing.height);
  for (int row = 0; row < framing.height; ++row) {
    const float down = ((static_cast<float>(row) + 0.5F) * pixel - 0.5F) * band.height;
    rightwards[row] = distortion.shear * down;
    downwards[row] = down / distortion.zoom;
  }
  for (std::size_t column = 0; column < frames.size() / framing.height; ++column) {
    const float along = static_cast<float>(column) + 0.5F - margin;
    const float angle = 2 * std::numbers::pi_v<float> * along * pixel / distortion.wavelength;
    const float lift = distortion.shift + distortion.wave * std::sin(angle + distortion.phase);
    const float sway = distortion.sway * std::sin(angle * 1.3F) / pixel;
    const float from_start = (along + sway) / distortion.stretch * (width / columns);
    const float x = framing.right_to_left ? width - from_start : from_start;
    const float y = band.middle + band.slope * (x - width / 2) + lift * band.height;
    for (int row = 0; row < framing.height; ++row) {
      frames[column * framing.height + row] = sample(x + rightwards[row], y + downwards[row]);
    }
    // The line stands in for its neighbours, moved along so that other letters meet.
    for (const float distance : {distortion.line_above, -distortion.line_below}) {
      if (distance == 0) continue;
      const float other_x = std::fmod(x + width * (1 + distance / 3), width);
      const float other_y = y + band.slope * (other_x - x) + distance * band.height;
      for (int row = 0; row < framing.height; ++row) {
        float& ink = frames[column * framing.height + row];
        ink = std::max(ink, sample(other_x + rightwards[row], other_y + downwards[row]));
      }
    }
  }
  spread_ink(distortion.spread, framing.height, frames);
  roughen(distortion, frames);
}

}  // namespace headrace::ocr

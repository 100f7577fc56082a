#pragma once

// From the image of a text line to the frames that the network reads.

#include <cstdint>
#include <headrace/random.hpp>
#include <span>
#include <vector>

#include "ocr/model/framing.hpp"

namespace headrace::ocr {

/// A change to a line's looks that leaves its text alone. The default changes nothing.
struct Distortion {
  float stretch = 1;  ///< Of the width.
  float zoom = 1;     ///< Of the height.
  float shift = 0;    ///< Upwards, in text heights, like the two below.
  float wave = 0;     ///< How far the baseline wanders.
  float wavelength = 1;
  float phase = 0;
  float shear = 0;
  float weight = 0;  ///< From -1, thin strokes, to 1, bold ones.
  float noise = 0;   ///< The largest change to a pixel, where full ink is 1.
  std::uint64_t noise_seed = 0;
  float margin = 0;      ///< More blank paper at each end, in text heights, like the three below.
  float line_above = 0;  ///< Unless 0, how far off another line is, of which a sliver shows.
  float line_below = 0;
  float sway = 0;    ///< How far letters wander along the line, which widens and narrows them.
  float spread = 0;  ///< Pixels by which strokes grow on each side, from -1 to 1.

  /// About as much as one printing or scan differs from another.
  static Distortion light(Random& random);
};

/// A line with its paper at 0 and its ink near 1, whichever of the two was darker, and with the
/// band that holds its text located, so that margins, skew and contrast have no say in the frames.
class InkLine {
 public:
  /// `grey` is [height][width], and not empty.
  InkLine(std::span<const std::uint8_t> grey, std::int64_t height);

  /// At least one.
  std::int64_t frame_count(const Framing& framing, const Distortion& distortion = {}) const;

  /// Where an undistorted frame starts, as a share of the image's width from its left edge. The
  /// frame may be fractional. Those in the margins lie outside 0 to 1.
  float frame_start(const Framing& framing, float frame) const;

  /// Writes [frame_count(framing, distortion)][columns][height] values.
  void write_frames(const Framing& framing, const Distortion& distortion,
                    std::span<float> frames) const;

 private:
  /// The part of the image that becomes frames. Its middle is at y = middle + slope (x - width /
  /// 2).
  struct Band {
    float slope = 0;
    float middle = 0;
    float height = 0;
  };

  /// How a Framing lays the image out in pixel columns, before any distortion.
  struct Placement {
    Band band{};
    float columns = 0;  // That the image's width becomes.
    float margin = 0;   // Columns of blank paper at each end.
  };

  std::int64_t row_start(std::int64_t y) const;
  Placement place(const Framing& framing, const Distortion& distortion) const;
  Band whole_image() const;
  Band find_text() const;
  float fit_slope() const;
  float sample(float x, float y) const;

  std::int64_t height_;
  std::int64_t width_;
  std::int64_t pitch_;
  std::vector<std::uint8_t> ink_;  // From 0 to 255, inside a border of paper.
  Band text_;
};

}  // namespace headrace::ocr

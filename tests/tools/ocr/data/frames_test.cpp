#include "ocr/data/frames.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headrace::ocr {
namespace {

/// A row of upright strokes, some of them tall, as letters are.
struct Page {
  int height = 64;
  int top = 8;
  int width = 800;
  double skew = 0;
  std::uint8_t paper = 255;
  std::uint8_t ink = 0;
  bool mirrored = false;

  std::vector<float> frames(const Framing& framing = {}, const Distortion& distortion = {}) const {
    std::vector<std::uint8_t> grey(static_cast<std::size_t>(height) * width, paper);
    for (int x = 0; x < width; ++x) {
      if (x % 20 >= 8) continue;
      const auto lowered = static_cast<int>(std::lround(skew * x));
      for (int y = x / 20 % 3 == 0 ? 0 : 16; y < 40; ++y) {
        grey[(top + lowered + y) * width + (mirrored ? width - 1 - x : x)] = ink;
      }
    }
    const InkLine line(grey, height);
    std::vector<float> values(line.frame_count(framing, distortion) * framing.features());
    line.write_frames(framing, distortion, values);
    return values;
  }
};

double mean_difference(const std::vector<float>& a, const std::vector<float>& b) {
  const std::size_t size = std::min(a.size(), b.size());
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += std::abs(a[i] - b[i]);
  return sum / static_cast<double>(size);
}

TEST_CASE("Ink is near 1 and paper 0, whatever the contrast or polarity") {
  const std::vector<float> clean = Page().frames();
  CHECK(std::ranges::min(clean) == 0);
  CHECK(std::ranges::max(clean) > 0.8);
  CHECK(mean_difference(Page{.paper = 140, .ink = 90}.frames(), clean) < 1e-6);
  CHECK(mean_difference(Page{.paper = 10, .ink = 240}.frames(), clean) < 1e-6);
}

TEST_CASE("Margins above and below a line have no say") {
  const std::vector<float> loose = Page{.height = 128, .top = 70}.frames();
  CHECK(loose.size() == Page().frames().size());
  CHECK(mean_difference(loose, Page().frames()) < 1e-4);
}

TEST_CASE("A skewed line comes out level") {
  const Framing framing;
  const std::vector<float> frames = Page{.height = 80, .skew = 0.03}.frames();
  const auto ink_height = [&](std::span<const float> part) {
    double moment = 0;
    for (std::size_t i = 0; i < part.size(); ++i) {
      moment += part[i] * static_cast<double>(i % framing.height);
    }
    return moment / std::accumulate(part.begin(), part.end(), 0.0);
  };
  // As scanned, the first and last thirds lie about 9 of these pixels apart.
  const std::size_t third = frames.size() / framing.features() / 3 * framing.features();
  CHECK(std::abs(ink_height(std::span(frames).first(third)) -
                 ink_height(std::span(frames).last(third))) < 1.5);
}

TEST_CASE("Right to left starts at the other end") {
  CHECK(mean_difference(Page{.mirrored = true}.frames({.right_to_left = true}), Page().frames()) <
        1e-4);
}

TEST_CASE("At a fixed width, frames are the columns of the whole image") {
  const Framing framing{.height = 64, .columns = 1, .width = 800};
  const std::vector<float> frames = Page().frames(framing);
  REQUIRE(frames.size() == 800 * 64);
  CHECK(frames[7] == 0);  // The first stroke fills rows 8 to 47 of columns 0 to 7.
  CHECK(frames[8] > 0.8);
  CHECK(frames[7 * 64 + 47] > 0.8);
  CHECK(frames[7 * 64 + 48] == 0);
  CHECK(frames[8 * 64 + 47] == 0);
  CHECK(Page{.width = 30}.frames(framing).size() == frames.size());
}

TEST_CASE("Blank and tiny images give at least one frame of paper") {
  for (const std::uint8_t level : {0, 128, 255}) {
    const std::vector<float> frames = Page{.width = 1, .paper = level, .ink = level}.frames();
    REQUIRE(!frames.empty());
    CHECK(frames == std::vector<float>(frames.size()));
  }
}

TEST_CASE("Each kind of distortion changes the frames") {
  const std::vector<float> plain = Page().frames();
  for (const Distortion& distortion : std::vector<Distortion>{{.stretch = 1.1F},
                                                              {.zoom = 1.1F},
                                                              {.shift = 0.04F},
                                                              {.wave = 0.03F},
                                                              {.shear = 0.1F},
                                                              {.weight = 0.8F},
                                                              {.noise = 0.1F},
                                                              {.margin = 0.5F},
                                                              {.line_above = 0.7F},
                                                              {.line_below = 0.7F},
                                                              {.sway = 0.05F},
                                                              {.spread = 0.4F},
                                                              {.spread = -0.4F}}) {
    CHECK(mean_difference(Page().frames({}, distortion), plain) > 0.005);
  }
}

TEST_CASE("A distortion depends on the seed alone") {
  const auto distorted = [](std::uint64_t seed) {
    Random random(seed);
    return Page().frames({}, Distortion::light(random));
  };
  CHECK(distorted(1) == distorted(1));
  CHECK(mean_difference(distorted(1), distorted(2)) > 0.01);
}

}  // namespace
}  // namespace headrace::ocr

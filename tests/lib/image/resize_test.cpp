#include "lib/image/resize.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/random.hpp>
#include <vector>

#include "lib/core/values.hpp"
#include "lib/image/kernels.hpp"
#include "lib/image/rearrange.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

Tensor scaled(const Tensor& image, const image::Size& size, bool antialias = true) {
  Tensor out;
  image::resize(image, {.size = image::size_of_image(image.shape())}, size, antialias, out);
  return out;
}

Tensor as_floats(const Tensor& image) {
  Tensor floats;
  convert_values(image, DType::float32, floats);
  return floats;
}

/// Colour may be scaled in fixed point.
double rounding_of(const Tensor& image) { return image.shape()[2] < 3 ? 0.502 : 0.6; }

}  // namespace

TEST_CASE("resizing gives TensorFlow's values, rounded for uint8") {
  for (int i = 0; i < 4; ++i) {
    const Tensor input = image_answer(fmt::format("/resizes/{}/input", i));
    for (const bool antialias : {true, false}) {
      CAPTURE(i);
      CAPTURE(antialias);
      const Tensor expected = image_answer(
          fmt::format("/resizes/{}/{}", i, antialias ? "antialias" : "plain"), DType::float32);
      const image::Size size = image::size_of_image(expected.shape());
      CHECK(largest_difference(scaled(as_floats(input), size, antialias), expected) < 0.002);
      CHECK(largest_difference(scaled(input, size, antialias), expected) < rounding_of(input));
    }
  }
}

TEST_CASE("resizing gives the same bits on every instruction set") {
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Tensor bytes =
        noise_image({1 + random.below(20), 1 + random.below(90), 1 + trial % 5}, trial);
    const Tensor floats = as_floats(bytes);
    const image::Size size{1 + random.below(20), 1 + random.below(70)};
    const bool antialias = trial % 3 != 0;
    CAPTURE(trial);
    check_all_instruction_sets_agree([&] { return scaled(bytes, size, antialias); });
    check_all_instruction_sets_agree([&] { return scaled(floats, size, antialias); });
    CHECK(largest_difference(scaled(bytes, size, antialias), scaled(floats, size, antialias)) <
          rounding_of(bytes));
  }
}

TEST_CASE("converting channels gives the same bits on every instruction set") {
  constexpr int pixels = 131;
  for (int from = 1; from <= 4; ++from) {
    const Tensor input = noise_image({1, pixels, from});
    for (int to = 1; to <= 4; ++to) {
      if (to == from) continue;
      check_all_instruction_sets_agree([&] {
        Tensor out(DType::uint8, {1, pixels, to});
        image::convert_channels(input.values<std::uint8_t>().data(), from, pixels,
                                out.values<std::uint8_t>().data(), to);
        return out;
      });
    }
  }
}

TEST_CASE("every grey under every alpha is composited with exact rounding") {
  std::vector<std::uint8_t> pairs;
  std::vector<std::uint8_t> expected;
  for (int grey = 0; grey < 256; ++grey) {
    for (int alpha = 0; alpha < 256; ++alpha) {
      pairs.push_back(static_cast<std::uint8_t>(grey));
      pairs.push_back(static_cast<std::uint8_t>(alpha));
      expected.push_back(
          static_cast<std::uint8_t>(std::lround(grey * alpha / 255.0 + 255 - alpha)));
    }
  }
  std::vector<std::uint8_t> greys(expected.size());
  image::convert_channels(pairs.data(), 2, std::ssize(greys), greys.data(), 1);
  CHECK(greys == expected);
}

TEST_CASE("resizing a box is cropping and then resizing") {
  const Tensor image = noise_image({30, 40, 3});
  const image::Box box{7, 9, {23, 20}};
  Tensor part;
  Tensor direct;
  image::crop(image, box, part);
  image::resize(image, box, {11, 31}, true, direct);
  CHECK(direct == scaled(part, {11, 31}));
}

TEST_CASE("white stays white at any scale") {
  for (const int channels : {1, 3}) {
    Tensor white(DType::uint8, {3, 5000, channels});
    std::ranges::fill(white.values<std::uint8_t>(), 255);
    for (const image::Size size : {image::Size{1, 1}, {7, 333}, {1, 1700}, {2, 9001}}) {
      const Tensor out = scaled(white, size);
      CHECK(std::ranges::min(out.values<std::uint8_t>()) == 255);
    }
  }
}

TEST_CASE("a NaN reaches only the pixels that it has a weight in") {
  Tensor depths(DType::float32, {1, 16, 1});
  depths.values<float>()[8] = NAN;
  const Tensor out = scaled(depths, {1, 8});
  CHECK(std::ranges::count_if(out.values<float>(), [](float x) { return std::isnan(x); }) == 2);
}

TEST_CASE("an image without pixels, or a result past the limit, is refused") {
  CHECK_CONTAINS(error_of([] { scaled(Tensor(DType::uint8, {0, 4, 1}), {2, 2}); }), "no pixels");
  CHECK_CONTAINS(error_of([] { scaled(noise_image({1, 1, 1}), {20'000, 20'000}); }),
                 "over the limit");
}

}  // namespace headrace::testing

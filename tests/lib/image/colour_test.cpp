#include "lib/image/colour.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "lib/core/values.hpp"
#include "lib/image/augmentation.hpp"
#include "lib/image/blur.hpp"
#include "lib/image/mix.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/lib/image/colour_answers.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

using image::Augmentation;

Tensor augmented_by(const Augmentation& augmentation, Tensor pixels) {
  augmentation.change_colours(pixels);
  const image::Size size = image::size_of_image(pixels.shape());
  Tensor spare;
  image::move_pixels(augmentation.move_in(size), {.box = {.size = size}}, {Interpolation::nearest},
                     0, pixels, spare);
  return pixels;
}

/// The results of every change of colour.
std::vector<Tensor> all_colour_changes(const Tensor& pixels) {
  std::vector<Tensor> results;
  for (auto kind = static_cast<int>(Augmentation::Kind::brightness); kind < Augmentation::kinds;
       ++kind) {
    for (const bool is_negative : {false, true}) {
      results.push_back(
          augmented_by({static_cast<Augmentation::Kind>(kind), 19, 31, is_negative}, pixels));
    }
  }
  image::adjust_hue(results.emplace_back(pixels), 0.23F);
  image::remove_colour(results.emplace_back(pixels));
  image::gaussian_blur(results.emplace_back(pixels), 4, 1.3);
  image::to_grey(pixels, 1, results.emplace_back());
  image::to_grey(pixels, 3, results.emplace_back());
  return results;
}

template <class T>
void check_blending_of_every_half() {
  constexpr float kept = 0.3F;
  constexpr int count = 1 << 16;
  Tensor batch;
  const std::span<T> values = batch.reset<T>({2, count});
  std::vector<T> expected;
  for (int i = 0; i < count; ++i) {
    values[i].bits = static_cast<std::uint16_t>(i);
    values[count + i].bits = static_cast<std::uint16_t>(i % 2 == 0 ? i + 77 : i * 40'503U);
    const volatile float own = values[i] * kept;
    const volatile float other = values[count + i] * (1 - kept);
    expected.emplace_back(std::isnan(own + other) ? NAN : own + other);
  }
  check_all_instruction_sets_agree([&] {
    Tensor mixed = batch;
    image::blend_with_previous(mixed, kept);
    CHECK(Tensor(mixed.values<T>().first(count)) == Tensor(expected));
    return mixed;
  });
}

TEST_CASE("each op of RandAugment and TrivialAugment gives torchvision's very pixels") {
  constexpr std::array bins{0, 9, 15, 20, 30};
  for (const bool is_wide : {false, true}) {
    for (const int channels : {1, 3}) {
      for (int i = 0; i < Augmentation::kinds * 10; ++i) {
        const std::string pointer = fmt::format(
            "/augmentations/{} {}/{}/{}", is_wide ? "wide" : "usual", channels, i / 10, i % 10);
        CAPTURE(pointer);
        const Augmentation augmentation{static_cast<Augmentation::Kind>(i / 10), bins[i % 10 / 2],
                                        31, i % 2 == 1, is_wide};
        CHECK(pixels_checksum(augmented_by(augmentation, colour_picture(29, 43, channels))) ==
              colour_checksum(pointer));
      }
    }
  }
}

TEST_CASE("grey is Pillow's, and hue and blur are within 1 of torchvision's") {
  Tensor grey;
  image::to_grey(colour_picture(29, 43), 1, grey);
  CHECK(pixels_checksum(grey) == colour_checksum("/grey"));
  for (const float share : {-0.5F, -0.1F, 0.3F}) {
    Tensor pixels = colour_picture(5, 11);
    image::adjust_hue(pixels, share);
    CHECK(largest_difference(pixels, colour_answer(fmt::format("/hue/{}", share))) <= 1);
  }
  for (const auto& [size, sigma] : {std::pair(3, 2.0), {9, 0.4}, {9, 1.5}}) {
    for (const DType dtype : {DType::uint8, DType::uint16, DType::float32}) {
      Tensor pixels;
      convert_values(colour_picture(5, 11), dtype, pixels);
      image::gaussian_blur(pixels, size / 2, sigma);
      CHECK(largest_difference(pixels, colour_answer(fmt::format("/blur/{} {}", size, sigma))) <=
            1);
    }
  }
}

TEST_CASE("the largest factor saturates") {
  Tensor pixels = colour_picture(29, 43);
  image::adjust_brightness(pixels, 100);
  CHECK(std::ranges::min(pixels.values<std::uint8_t>()) == 255);
}

TEST_CASE("a stack's colours change as those of its frames alone do, at any size") {
  for (const Shape& shape :
       {Shape{3, 19, 23, 3}, {2, 18, 17, 1}, {2, 1, 1, 3}, {2, 7, 2, 3}, {2, 2, 9, 1}}) {
    const Tensor stack = noise_image(shape);
    Tensor frame(DType::uint8, without_first(shape));
    copy_row(stack, 1, frame);
    const std::vector<Tensor> alone = all_colour_changes(frame);
    for (std::size_t i = 0; const Tensor& result : all_colour_changes(stack)) {
      frame.reset(DType::uint8, without_first(result.shape()));
      copy_row(result, 1, frame);
      CHECK(frame == alone[i++]);
    }
  }
  for (const Tensor& result : all_colour_changes(Tensor(DType::uint8, {4, 0, 3}))) {
    CHECK(result.size() == 0);
  }
}

TEST_CASE("colours change alike on all instruction sets") {
  for (const int channels : {1, 3}) {
    check_all_instruction_sets_agree(
        [&] { return all_colour_changes(noise_image({21, 75, channels})); });
  }
}

TEST_CASE("numbers of 16 bits are blended as floats, and rounded once") {
  check_blending_of_every_half<Float16>();
  check_blending_of_every_half<BFloat16>();
}

}  // namespace
}  // namespace headrace::testing

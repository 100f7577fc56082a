// The ops on colours: their draws, their fields and their refusals. colour_test.cpp has their
// pixels.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "lib/core/values.hpp"
#include "lib/image/colour.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/lib/image/colour_answers.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using ColourOp = std::function<Dataset(const Dataset&, const FieldNames&)>;

Dataset copies_of(const Tensor& image, std::int64_t count) {
  return from_tensors({{"x", image}}).repeat(count);
}

std::vector<ColourOp> colour_ops_with(double probability) {
  return {
      [=](const Dataset& rows, const FieldNames& x) {
        return rows.color_jitter(x, {0.4, 0.4, 0.4, 0.1, probability});
      },
      [=](const Dataset& rows, const FieldNames& x) {
        return rows.random_grayscale(x, {probability});
      },
      [=](const Dataset& rows, const FieldNames& x) {
        return rows.gaussian_blur(x, {.min_sigma = 1, .probability = probability});
      },
      [=](const Dataset& rows, const FieldNames& x) {
        return rows.random_solarize(x, {.probability = probability});
      },
      [=](const Dataset& rows, const FieldNames& x) {
        return rows.random_erasing(x, {probability});
      },
  };
}

std::vector<ColourOp> all_colour_ops() {
  std::vector<ColourOp> ops = colour_ops_with(0.7);
  ops.emplace_back([](const Dataset& rows, const FieldNames& x) { return rows.rand_augment(x); });
  ops.emplace_back(
      [](const Dataset& rows, const FieldNames& x) { return rows.trivial_augment(x); });
  ops.emplace_back(
      [](const Dataset& rows, const FieldNames& x) { return rows.rgb_to_grayscale(x); });
  return ops;
}

bool is_binomial_count(std::int64_t count, std::size_t trials, double chance) {
  const double expected = static_cast<double>(trials) * chance;
  return std::abs(static_cast<double>(count) - expected) <= 4 * std::sqrt(expected * (1 - chance));
}

std::map<std::uint32_t, int> count_by_checksum(const Dataset& dataset) {
  std::map<std::uint32_t, int> counts;
  for (const Element& row : read_rows(dataset)) ++counts[pixels_checksum(row["x"])];
  return counts;
}

TEST_CASE("ops on colours keep every op's promises, and draw once for all images and frames") {
  const Tensor image = colour_picture(9, 12);
  Tensor frames(DType::uint8, {2, 9, 12, 3});
  fill_with(image, frames, 0, image.size());
  fill_with(image, frames, image.size(), image.size());
  const Dataset rows = from_tensors({{"x", image}, {"frames", frames}}).repeat(12);
  for (const ColourOp& op : all_colour_ops()) {
    const auto apply = [&](const Dataset& input) { return op(input, {"x", "frames"}); };
    int changed = 0;
    for (const Element& row : check_op(rows, apply, {.ignores_extra_errors = false})) {
      Tensor frame(DType::uint8, row["x"].shape());
      for (const std::size_t index : {0, 1}) {
        copy_row(row["frames"], index, frame);
        CHECK(frame == row["x"]);
      }
      changed += row["x"] == image ? 0 : 1;
    }
    CHECK(changed > 3);
  }
}

TEST_CASE("an op with a probability changes that share of rows") {
  const Tensor image = colour_picture(6, 20);
  for (const double probability : {0.0, 0.2, 1.0}) {
    for (const ColourOp& op : colour_ops_with(probability)) {
      const int same = count_by_checksum(op(copies_of(image, 500), "x"))[pixels_checksum(image)];
      CHECK(is_binomial_count(500 - same, 500, std::min(probability, 0.998)));
    }
  }
}

TEST_CASE("color_jitter draws each factor uniformly, and applies them in any order") {
  const Rows rows = read_rows(copies_of(Tensor(std::array<std::uint8_t, 1>{100}, {1, 1, 1}), 2000)
                                  .color_jitter("x", {.brightness = 0.4}));
  for (const int level : {60, 80, 100, 120, 140}) {
    const auto below = std::ranges::count_if(
        rows, [&](const Element& row) { return row["x"].item<std::uint8_t>() < level; });
    CHECK(is_binomial_count(below, rows.size(), (level - 60) / 80.0));
  }

  const Tensor image = colour_picture(5, 11);
  const auto counts = count_by_checksum(
      copies_of(image, 2400).color_jitter("x", {{1.5, 1.5}, {0.5, 0.5}, {1.7, 1.7}, {0.2, 0.2}}));
  std::vector changes{std::pair(&image::adjust_brightness, 1.5F),
                      {&image::adjust_contrast, 0.5F},
                      {&image::adjust_saturation, 1.7F},
                      {&image::adjust_hue, 0.2F}};
  std::array order{0, 1, 2, 3};
  std::map<std::uint32_t, int> orders;
  do {
    Tensor expected = image;
    for (const int i : order) changes[i].first(expected, changes[i].second);
    ++orders[pixels_checksum(expected)];
  } while (std::ranges::next_permutation(order).found);
  REQUIRE(counts.size() == orders.size());
  for (const auto& [checksum, ways] : orders)
    CHECK(is_binomial_count(counts.at(checksum), 2400, ways / 24.0));
}

TEST_CASE("rand_augment draws each of torchvision's ops and signs equally often") {
  std::map<std::uint32_t, int> ways;
  for (int i = 0; i < 28; ++i) {
    ++ways[colour_checksum(fmt::format("/augmentations/usual 3/{}/{}", i / 2, 2 + i % 2))];
  }
  const Dataset images = copies_of(colour_picture(29, 43), 1400);
  const auto counts = count_by_checksum(images.rand_augment("x", {.num_ops = 1}));
  REQUIRE(counts.size() == ways.size());
  for (const auto& [checksum, count] : counts)
    CHECK(is_binomial_count(count, 1400, ways[checksum] / 28.0));
  CHECK(count_by_checksum(images.rand_augment("x")).size() > 300);

  const std::uint32_t unchanged = pixels_checksum(colour_picture(29, 43));
  CHECK(is_binomial_count(
      count_by_checksum(images.rand_augment("x", {.num_ops = 1, .probability = 0.5}))[unchanged],
      1400, 15 / 28.0));
}

TEST_CASE("trivial_augment draws its magnitude too, from the wide ranges") {
  std::map<std::uint32_t, int> ways;
  for (int kind = 0; kind < 14; ++kind) {
    for (const int weakest_or_strongest : {0, 1, 8, 9}) {
      ++ways[colour_checksum(
          fmt::format("/augmentations/wide 1/{}/{}", kind, weakest_or_strongest))];
    }
  }
  const auto counts = count_by_checksum(
      copies_of(colour_picture(29, 43, 1), 1400).trivial_augment("x", {.num_magnitude_bins = 2}));
  REQUIRE(counts.size() == ways.size());
  for (const auto& [checksum, count] : counts)
    CHECK(is_binomial_count(count, 1400, ways[checksum] / 56.0));
}

TEST_CASE("masks and boxes follow rand_augment's moves, and keep their values") {
  Tensor mask(DType::uint8, {24, 40, 1});
  for (std::ptrdiff_t y = 2; y < 8; ++y)
    std::fill_n(mask.values<std::uint8_t>().begin() + y * 40 + 2, 8, 255);
  const Tensor box(std::array{2 / 24.F, 2 / 40.F, 8 / 24.F, 10 / 40.F}, {1, 4});
  const Dataset rows =
      from_tensors({{"x", mask}, {"mask", mask}, {"boxes", box}, {"labels", Tensor(std::array{7})}})
          .repeat(300);
  int dropped = 0;
  for (const Element& row : read_rows(rows.rand_augment(
           "x", {.magnitude = 20, .masks = {"mask"}, .boxes = "boxes", .per_box = {"labels"}}))) {
    const std::span<const float> bounds = row["boxes"].values<float>();
    CHECK(row["labels"].size() * 4 == bounds.size());
    dropped += bounds.empty() ? 1 : 0;
    const auto is_in_box = [&](std::size_t y, std::size_t x) {
      const float down = (static_cast<float>(y) + 0.5F) / 24;
      const float across = (static_cast<float>(x) + 0.5F) / 40;
      return !bounds.empty() && down > bounds[0] - 0.05 && down < bounds[2] + 0.05 &&
             across > bounds[1] - 0.03 && across < bounds[3] + 0.03;
    };
    std::size_t i = 0;
    CHECK(std::ranges::all_of(row["mask"].values<std::uint8_t>(), [&](int value) {
      const std::size_t place = i++;
      return value == 0 || (value == 255 && is_in_box(place / 40, place % 40));
    }));
  }
  CHECK(dropped > 10);
  CHECK(dropped < 150);
}

TEST_CASE("random_erasing draws torchvision's rectangles") {
  std::vector<image::Box> boxes;
  for (const Element& row : read_rows(copies_of(Tensor(DType::uint8, {24, 40, 1}), 3000)
                                          .random_erasing("x", {.probability = 1, .value = {1}}))) {
    const image::Box box = boxes.emplace_back(marked_box(row["x"].values<std::uint8_t>()));
    CHECK(std::ranges::count(row["x"].values<std::uint8_t>(), 1) ==
          box.size.height * box.size.width);
  }
  check_spread(boxes, "/erasing");
}

TEST_CASE("random_erasing fills with a colour or with normal noise, wherever the channels are") {
  const Dataset images = copies_of(Tensor(DType::float32, {24, 40, 3}), 40);
  const auto erased = [&](RandomErasingOptions options) {
    options.probability = 1;
    const Rows rows = read_rows(images.transpose("x", {2, 0, 1}).random_erasing("x", options));
    CHECK(rows == read_rows(images.random_erasing("x", options).transpose("x", {2, 0, 1})));
    std::vector<float> values;
    for (const Element& row : rows)
      std::ranges::copy_if(row["x"].values<float>(), std::back_inserter(values), std::identity());
    return values;
  };
  const std::vector<float> colour = erased({.value = {1, 2, 3}});
  CHECK(std::set(colour.begin(), colour.end()) == std::set<float>{1, 2, 3});
  const std::vector<float> noise = erased({.noise = true});
  for (const double mark : {-2.5, -1.0, 0.0, 0.5, 2.0}) {
    const auto below = std::ranges::count_if(noise, [&](double value) { return value < mark; });
    CHECK(is_binomial_count(below, noise.size(), std::erfc(-mark / std::sqrt(2.0)) / 2));
  }
}

TEST_CASE("ops on colours refuse what they would get wrong") {
  const Dataset rows = copies_of(colour_picture(6, 6), 2);
  const Dataset unknown = rows.map([](Element& row) { row["x"] = colour_picture(6, 6, 4); });
  for (const ColourOp& op : all_colour_ops()) {
    CHECK_CONTAINS(error_of([&] { op(rows.batch(2), "x"); }), "Call it before batching");
    CHECK_CONTAINS(error_of([&] { op(copies_of("file", 1), "x"); }), "Call decode_image first");
    CHECK_CONTAINS(error_of([&] { op(rows, {"x", "x"}); }), "named twice");
  }
  CHECK_CONTAINS(error_of(unknown.random_grayscale("x", {0})), "Give decode_image the channels");
  CHECK_CONTAINS(error_of(unknown.rand_augment("x")), "1 or 3 channels");
  const Dataset turned = rows.transpose("x", {2, 0, 1});
  CHECK_CONTAINS(error_of([&] { turned.color_jitter("x", {0.1}); }), "before transpose");
  CHECK_CONTAINS(error_of([&] { turned.gaussian_blur("x"); }), "before transpose");
  CHECK_CONTAINS(error_of([&] { rows.normalize("x", {0}, {1}).rand_augment("x"); }),
                 "before normalize");
  CHECK_CONTAINS(error_of([&] { rows.color_jitter("x", {.hue = 0.6}); }),
                 "hue must be from 0 to 0.5");
  CHECK_CONTAINS(error_of([&] { rows.color_jitter("x", {.contrast = {2, 1}}); }), "lowest first");
  CHECK_CONTAINS(error_of([&] { rows.random_grayscale("x", {NAN}); }), "probability must be");
  CHECK_CONTAINS(error_of([&] { rows.random_solarize("x", {0.5}); }), "give 128 for one half");
  CHECK_CONTAINS(error_of([&] { rows.random_erasing("x", {.value = {0.5}}); }), "whole numbers");
  CHECK_CONTAINS(error_of([&] { rows.gaussian_blur("x", {4}); }), "must be odd");
  CHECK_CONTAINS(error_of([&] { rows.rand_augment("x", {.magnitude = 31}); }), "magnitude");
  CHECK_CONTAINS(error_of([&] { rows.random_erasing("x", {.noise = true}); }),
                 "Call normalize first");
  CHECK_CONTAINS(error_of([&] { rows.random_erasing("x", {.value = {1, 2}}); }),
                 "values for 2 channels");
  CHECK_CONTAINS(error_of([&] { copies_of(colour_picture(6, 6, 6), 1).random_erasing("x"); }),
                 "Give channels_first");
}

}  // namespace
}  // namespace headrace::testing

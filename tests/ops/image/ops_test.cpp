#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/headrace.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "lib/core/values.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

constexpr std::int64_t varies = Shape::varies;

Dataset one_image(const Tensor& image) { return from_tensors({{"image", image}}); }

Dataset sample_image() { return one_image(image_answer("/ops/input")); }

std::vector<Tensor> images_of(const Dataset& dataset) {
  std::vector<Tensor> images;
  for (const Element& row : dataset.iterate({.seed = 1})) images.push_back(row["image"]);
  return images;
}

Tensor image_of(const Dataset& dataset) { return images_of(dataset).at(0); }

// Checks the values, and that the schema foresaw their type and shape.
void check_as_tensorflow(const Dataset& dataset, const std::string& answer, double tolerance = 0) {
  CAPTURE(answer);
  const Tensor image = image_of(dataset);
  CHECK(largest_difference(image, image_answer("/ops/" + answer, DType::float32)) <= tolerance);
  CHECK(dataset.schema()["image"] == Field{"image", image.dtype(), image.shape()});
}

// Files of several formats and sizes, all at least 3 by 3.
Dataset encoded_images() {
  std::vector<std::string> files;
  for (const char* name : {"png RGBA", "jpeg orientation 6", "png interlaced", "jpeg CMYK"}) {
    files.push_back(image_file(name).bytes);
  }
  return from_tensor_slices({{"image", Tensor(files)}});
}

Dataset colour_images() { return encoded_images().decode_image("image", {.channels = 3}); }

Shape shape_after(const Dataset& dataset) { return dataset.schema()["image"].shape; }

// Each pixel holds its own row and column, so a result shows where it came from.
Dataset coordinate_images(int height, int width, int count) {
  Tensor image(DType::float32, {height, width, 2});
  auto value = image.values<float>().begin();
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      *value++ = static_cast<float>(y);
      *value++ = static_cast<float>(x);
    }
  }
  return one_image(image).repeat(count);
}

// The source of a 2 by 2 result without antialiasing: its pixels lie a quarter of the way in.
struct SeenCrop {
  explicit SeenCrop(const Tensor& image) {
    const auto values = image.values<float>();
    height = 2 * (values[6] - values[0]);
    width = 2 * (values[7] - values[1]);
    top = values[0] + 0.5 - height / 4;
    left = values[1] + 0.5 - width / 4;
  }

  double height;
  double width;
  double top;
  double left;
};

}  // namespace

TEST_CASE("every image op passes the harness") {
  check_op(encoded_images(), [](const Dataset& files) { return files.decode_image("image"); });
  const auto check = [](const HarnessOptions& options, auto op, auto... arguments) {
    const auto apply = [&](const Dataset& images) { return (images.*op)("image", arguments...); };
    CHECK(check_op(colour_images(), apply, options).size() == 4);
  };
  const HarnessOptions drawing{.ignores_extra_errors = false};
  check({}, &Dataset::resize, ResizeOptions{.height = 4});
  check(drawing, &Dataset::random_resized_crop, RandomResizedCropOptions{.height = 4, .width = 5});
  check({}, &Dataset::crop_to_bounding_box, 1, 0, 2, 3, CropImageOptions());
  check(drawing, &Dataset::random_crop, 2, 2, CropImageOptions());
  check({}, &Dataset::pad_to_bounding_box, 1, 1, 9, 9, PadImageOptions());
  check({}, &Dataset::resize_with_crop_or_pad, 5, 5, PadImageOptions());
  check({}, &Dataset::flip_left_right, FlipOptions());
  check({}, &Dataset::flip_up_down, FlipOptions());
  check(drawing, &Dataset::random_flip_left_right, RandomFlipOptions());
  check(drawing, &Dataset::random_flip_up_down, RandomFlipOptions());
  check({}, &Dataset::normalize, std::vector<float>{1, 2, 3}, std::vector<float>{2},
        NormalizeOptions());
  check({}, &Dataset::per_image_standardization);
  check({}, &Dataset::transpose, std::vector{2, 0, 1});
}

TEST_CASE("crops, pads and flips give TensorFlow's values") {
  const Dataset image = sample_image();
  check_as_tensorflow(image.crop_to_bounding_box("image", 1, 2, 3, 4), "crop_to_bounding_box");
  check_as_tensorflow(image.pad_to_bounding_box("image", 1, 2, 7, 9), "pad_to_bounding_box");
  check_as_tensorflow(image.resize_with_crop_or_pad("image", 2, 10),
                      "resize_with_crop_or_pad 2 10");
  check_as_tensorflow(image.resize_with_crop_or_pad("image", 8, 4), "resize_with_crop_or_pad 8 4");
  check_as_tensorflow(image.flip_left_right("image"), "flip_left_right");
  check_as_tensorflow(image.flip_up_down("image"), "flip_up_down");
}

TEST_CASE("pixels of every width are moved whole") {
  for (const DType dtype : {DType::uint8, DType::int16, DType::float32, DType::float64}) {
    const Dataset image = sample_image().cast("image", dtype);
    check_as_tensorflow(image.flip_left_right("image"), "flip_left_right");
    check_as_tensorflow(image.pad_to_bounding_box("image", 1, 2, 7, 9), "pad_to_bounding_box");
    for (const std::vector<int>& perm : {std::vector{2, 0, 1}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}}) {
      check_as_tensorflow(image.transpose("image", perm),
                          fmt::format("transpose {} {} {}", perm[0], perm[1], perm[2]));
    }
  }
}

TEST_CASE("transpose takes any rank and size") {
  const Tensor wide = noise_image({150, 70});
  const Tensor tall = image_of(one_image(wide).transpose("image", {1, 0}));
  CHECK(tall.values<std::uint8_t>()[69 * 150 + 140] == wide.values<std::uint8_t>()[140 * 70 + 69]);
  CHECK(image_of(one_image(tall).transpose("image", {1, 0})) == wide);

  const Tensor batch = noise_image({2, 3, 4, 5});
  const Dataset channels_first = one_image(batch).transpose("image", {0, 3, 1, 2});
  CHECK(image_of(channels_first.transpose("image", {0, 2, 3, 1})) == batch);
  CHECK(image_of(one_image(batch).transpose("image", {0, 1, 2, 3})) == batch);
  CHECK(image_of(one_image(noise_image({9})).transpose("image", {0})) == noise_image({9}));
  CHECK(image_of(one_image(noise_image({0, 2})).transpose("image", {1, 0})).shape() == Shape{2, 0});
}

TEST_CASE("normalising gives TensorFlow's values") {
  for (const Dataset& image : {sample_image(), sample_image().cast("image", DType::float32)}) {
    check_as_tensorflow(image.normalize("image", {120, 110, 100}, {50, 60, 70}), "normalize", 1e-4);
    check_as_tensorflow(image.per_image_standardization("image"), "per_image_standardization",
                        1e-4);
  }
  const Tensor blank(DType::float32, {2, 2, 1});
  CHECK(image_of(one_image(blank).per_image_standardization("image")) == blank);
}

TEST_CASE("each channel keeps its own figures across a large image") {
  const Tensor image = noise_image({20, 31, 3});
  const Tensor result = image_of(one_image(image).normalize("image", {0, 100, 200}, {2}));
  for (std::size_t i = 0; i < image.size(); ++i) {
    REQUIRE(result.values<float>()[i] * 2 + 100.0F * static_cast<float>(i % 3) ==
            image.values<std::uint8_t>()[i]);
  }
}

TEST_CASE("padding takes a value that the type can hold") {
  const Dataset image = one_image(Tensor(DType::uint8, {1, 1, 1}));
  CHECK(image_of(image.resize_with_crop_or_pad("image", 1, 3, {.value = 255})) ==
        Tensor(std::vector<std::uint8_t>{255, 0, 255}, {1, 3, 1}));
  CHECK_THROWS_AS(image.pad_to_bounding_box("image", 0, 0, 2, 2, {.value = 256}), Error);
}

TEST_CASE("resize works out the sides that are not given") {
  const auto size_for = [](const Shape& shape, const ResizeOptions& options) {
    const Dataset dataset = one_image(noise_image(shape)).resize("image", options);
    CHECK(shape_after(dataset) == image_of(dataset).shape());
    return shape_after(dataset);
  };
  CHECK(size_for({30, 100, 1}, {.height = 20}) == Shape{20, 67, 1});
  CHECK(size_for({30, 100, 1}, {.width = 20}) == Shape{6, 20, 1});
  CHECK(size_for({900, 5, 1}, {.height = 48}) == Shape{48, 1, 1});
  CHECK(size_for({30, 100, 3}, {.shorter_side = 15}) == Shape{15, 50, 3});
  CHECK(size_for({100, 30, 3}, {.shorter_side = 15}) == Shape{50, 15, 3});
  CHECK(size_for({100, 30, 3}, {.height = 10, .width = 10, .preserve_aspect_ratio = true}) ==
        Shape{10, 3, 3});
  check_as_tensorflow(
      sample_image().resize("image", {.height = 4, .width = 4, .preserve_aspect_ratio = true}),
      "preserve_aspect_ratio", 0.502);
}

TEST_CASE("resize passes on the choice of antialiasing") {
  const Dataset image = one_image(image_answer("/resizes/0/input", DType::float32));
  const Tensor plain =
      image_of(image.resize("image", {.height = 4, .width = 18, .antialias = false}));
  CHECK(largest_difference(plain, image_answer("/resizes/0/plain", DType::float32)) < 0.002);
}

TEST_CASE("the schema follows images whose sizes vary") {
  CHECK(shape_after(encoded_images().decode_image("image")) == Shape{varies, varies, varies});
  const Dataset images = colour_images();
  CHECK(images.schema()["image"] == Field{"image", DType::uint8, {varies, varies, 3}});
  CHECK(shape_after(images.resize("image", {.height = 48})) == Shape{48, varies, 3});
  CHECK(shape_after(images.resize("image", {.shorter_side = 48})) == Shape{varies, varies, 3});
  CHECK(shape_after(
            images.resize("image", {.height = 4, .width = 4, .preserve_aspect_ratio = true})) ==
        Shape{varies, varies, 3});
  CHECK(shape_after(images.random_crop("image", 2, 3)) == Shape{2, 3, 3});
  CHECK(shape_after(images.transpose("image", {2, 0, 1})) == Shape{3, varies, varies});
}

TEST_CASE("random_crop takes every place about equally often") {
  std::map<std::pair<float, float>, int> corners;
  for (const Tensor& crop : images_of(coordinate_images(4, 5, 1200).random_crop("image", 3, 3))) {
    ++corners[{crop.values<float>()[0], crop.values<float>()[1]}];
  }
  REQUIRE(corners.size() == 6);
  for (const auto& [corner, count] : corners) CHECK(std::abs(count - 200) < 55);
}

TEST_CASE("random flips mirror about half of the images, and keep the others") {
  const Dataset images = sample_image().repeat(400);
  for (const auto& [dataset, answer] :
       {std::pair(images.random_flip_left_right("image"), "/ops/flip_left_right"),
        std::pair(images.random_flip_up_down("image"), "/ops/flip_up_down")}) {
    const std::vector<Tensor> results = images_of(dataset);
    const auto flipped = std::ranges::count(results, image_answer(answer));
    CHECK(flipped + std::ranges::count(results, image_answer("/ops/input")) == 400);
    CHECK(std::abs(flipped - 200) < 40);
  }
}

TEST_CASE("random_resized_crop spans its ranges of area, aspect ratio and place") {
  const RandomResizedCropOptions options{
      .height = 2, .width = 2, .min_area = 0.1, .max_area = 0.5, .antialias = false};
  std::multiset<double> areas;
  std::set<double> ratios;
  std::set<double> bottoms;
  std::set<double> lefts;
  for (const Tensor& image :
       images_of(coordinate_images(100, 100, 400).random_resized_crop("image", options))) {
    const SeenCrop crop(image);
    areas.insert(crop.height * crop.width / 10'000);
    ratios.insert(crop.width / crop.height);
    bottoms.insert(crop.top + crop.height);
    lefts.insert(crop.left);
  }
  const auto near = [](double value) { return doctest::Approx(value).epsilon(0.05).scale(0); };
  CHECK(*areas.begin() == near(0.1));
  CHECK(*std::next(areas.begin(), 200) == near(0.3).epsilon(0.1));
  CHECK(*areas.rbegin() == near(0.5));
  CHECK(*ratios.begin() == near(3.0 / 4));
  CHECK(*ratios.rbegin() == near(4.0 / 3));
  CHECK(*lefts.begin() == 0);
  CHECK(*bottoms.rbegin() == 100);
}

TEST_CASE("random_resized_crop takes the middle of an image that no draw fits") {
  const SeenCrop crop(image_of(coordinate_images(6, 400, 1).random_resized_crop(
      "image", {.height = 2, .width = 2, .antialias = false})));
  CHECK(std::vector{crop.top, crop.left, crop.height, crop.width} ==
        std::vector{0.0, 196.0, 6.0, 8.0});
}

TEST_CASE("a bad image is an error that names its file and record, and can be skipped") {
  const ScratchFolder folder;
  const std::string& png = image_file("png L").bytes;
  RecordWriter writer(folder / "images.tfrecord");
  for (const std::string& bytes : {png, png.substr(0, 50), png}) writer.write(bytes);
  writer.close();

  const Dataset images = tfrecord(folder.path()).rename("record", "image").decode_image("image");
  for (const char* part : {"decode_image", "images.tfrecord", "record 1", "truncated"}) {
    CHECK_CONTAINS(error_of(images), part);
  }
  CHECK(images_of(images.ignore_errors({.on_error = [](const DataError&) {}})).size() == 2);
}

TEST_CASE("the manual's example runs") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "photos");
  RecordWriter writer(folder / "photos/data.tfrecord");
  writer.write(Example().set("image/encoded", image_file("jpeg RGB").bytes));
  writer.close();

  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  namespace hr = headrace;
#include "images_example.inc"
  CHECK(image_of(train).shape() == Shape{1, 3, 224, 224});
  CHECK(image_of(valid).shape() == Shape{1, 224, 224, 3});
  CHECK(image_of(scenes).shape() == Shape{32, 32, 3});
  std::filesystem::current_path(before);
}

TEST_CASE("decode_image passes on its options") {
  const Dataset file = one_image(image_file("png orientation 6").bytes);
  CHECK(image_of(file.decode_image("image")).shape() == Shape{7, 3, 1});
  CHECK(image_of(file.decode_image("image", {.channels = 2, .apply_orientation = false})).shape() ==
        Shape{3, 7, 2});
  CHECK_THROWS_AS(image_of(file.decode_image("image", {.max_pixels = 20})), DataError);
}

TEST_CASE("a row that does not fit is an error with both sizes") {
  CHECK_CONTAINS(error_of([] { images_of(colour_images().random_crop("image", 4, 2)); }),
                 "the crop is 4 high, but the image is only 3 high");
  CHECK_CONTAINS(
      error_of([] { images_of(colour_images().pad_to_bounding_box("image", 0, 2, 8, 8)); }),
      "the image is 7 wide and starts at 2, but the target is only 8 wide");
}

TEST_CASE("image ops refuse what they can see is wrong when the dataset is built") {
  const Dataset image = sample_image();
  CHECK_CONTAINS(error_of([] { encoded_images().resize("image", {.height = 4}); }),
                 "Call decode_image first");
  CHECK_CONTAINS(error_of([&] { image.batch(2).flip_up_down("image"); }), "before batching");
  CHECK_THROWS_AS(image.decode_image("image"), Error);
  CHECK_THROWS_AS(encoded_images().decode_image("image", {.channels = 5}), Error);
  CHECK_THROWS_AS(image.resize("image", {}), Error);
  CHECK_THROWS_AS(image.resize("image", {.height = -1, .width = 4}), Error);
  CHECK_THROWS_AS(image.resize("image", {.height = 4, .shorter_side = 4}), Error);
  CHECK_THROWS_AS(image.resize("image", {.height = INT64_MAX, .width = INT64_MAX}), Error);
  CHECK_THROWS_AS(image.cast("image", DType::int32).resize("image", {.height = 4}), Error);
  CHECK_THROWS_AS(image.random_resized_crop("image", {.height = 4}), Error);
  CHECK_THROWS_AS(image.random_resized_crop("image", {.height = 4, .width = 4, .max_area = 2}),
                  Error);
  CHECK_THROWS_AS(image.crop_to_bounding_box("image", 3, 0, 3, 3), Error);
  CHECK_THROWS_AS(image.crop_to_bounding_box("image", -1, 0, 3, 3), Error);
  CHECK_THROWS_AS(image.normalize("image", {1, 2}, {1}), Error);
  CHECK_THROWS_AS(image.normalize("image", {0}, {0}), Error);
  CHECK_THROWS_AS(image.transpose("image", {0, 0, 1}), Error);
  CHECK_THROWS_AS(image.transpose("image", {1, 0}), Error);
}

}  // namespace headrace::testing

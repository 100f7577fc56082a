// Images, frames, masks and boxes move together, to where torchvision puts them.

#include <doctest/doctest.h>

#include <algorithm>
#include <headrace/headrace.hpp>
#include <vector>

#include "lib/core/values.hpp"
#include "lib/image/rearrange.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

using Op = std::function<Dataset(const Dataset&, const FieldNames&)>;
using Texts = std::vector<std::string>;

Tensor boxes_of(const std::vector<float>& bounds) { return {bounds, {-1, 4}}; }

Element first_row_of(const Dataset& dataset) { return read_rows(dataset).at(0); }

Tensor frame_at(const Tensor& stack, std::size_t index) {
  Tensor frame(stack.dtype(), without_first(stack.shape()));
  copy_row(stack, index, frame);
  return frame;
}

/// Each op that moves pixels, with these masks, boxes and per_box. All take images of 20 by 30.
std::vector<std::pair<std::string, Op>> moving_ops(const CropImageOptions& with = {}) {
  std::vector<std::pair<std::string, Op>> ops;
  const auto add = [&](const char* name, auto op, auto options, auto... numbers) {
    options.masks = with.masks;
    options.boxes = with.boxes;
    options.per_box = with.per_box;
    ops.emplace_back(name, [=](const Dataset& rows, const FieldNames& images) {
      return (rows.*op)(images, numbers..., options);
    });
  };
  add("resize", &Dataset::resize, ResizeOptions{.height = 33});
  add("center", &Dataset::resize_and_center_crop, ResizeAndCenterCropOptions{30, 24});
  add("resized crop", &Dataset::random_resized_crop, RandomResizedCropOptions{24, 24});
  add("jitter", &Dataset::scale_jitter, ScaleJitterOptions{30, 30, 0.7});
  add("affine", &Dataset::random_affine,
      RandomAffineOptions{.translate = {0.5, 0.5}, .scale = {1, 2}});
  add("crop", &Dataset::crop_to_bounding_box, CropImageOptions(), 3, 11, 12, 15);
  add("random crop", &Dataset::random_crop, CropImageOptions(), 9, 12);
  add("pad", &Dataset::pad_to_bounding_box, PadImageOptions(), 3, 1, 25, 40);
  add("crop or pad", &Dataset::resize_with_crop_or_pad, PadImageOptions(), 27, 11);
  add("mirror", &Dataset::flip_left_right, FlipOptions());
  add("flip", &Dataset::flip_up_down, FlipOptions());
  add("random mirror", &Dataset::random_flip_left_right, RandomFlipOptions());
  add("random flip", &Dataset::random_flip_up_down, RandomFlipOptions());
  return ops;
}

/// Three objects in an image of 20 by 30, each with a box, a name and a mask that holds its number.
Element scene() {
  const std::vector<image::Box> objects{{1, 2, {6, 7}}, {8, 12, {7, 8}}, {13, 22, {7, 8}}};
  Tensor masks(DType::int64, {3, 20, 30, 1});
  std::vector<float> bounds;
  for (std::int64_t i = 0; i < 3; ++i) {
    const auto [top, left, size] = objects[i];
    for (std::int64_t y = top; y < top + size.height; ++y) {
      std::fill_n(&masks.values<std::int64_t>()[(i * 20 + y) * 30 + left], size.width,
                  10 * (i + 1));
    }
    const auto share = [](std::int64_t part, float side) {
      return static_cast<float>(part) / side;
    };
    bounds.insert(bounds.end(), {share(top, 20), share(left, 30), share(top + size.height, 20),
                                 share(left + size.width, 30)});
  }
  return {{"image", noise_image({20, 30, 3})},
          {"masks", masks},
          {"boxes", boxes_of(bounds)},
          {"names", Tensor(Texts{"10", "20", "30"})}};
}

/// The mask must hold the number in the box and nothing elsewhere, but for a pixel at each edge.
void check_mask_fills_box(const Tensor& mask, std::span<const float> box, std::int64_t number) {
  const auto [height, width] = image::size_of_image(mask.shape());
  int wrong = 0;
  for (std::int64_t i = 0; i < height * width; ++i) {
    const std::int64_t row = i / width;
    const double y = (static_cast<double>(row) + 0.5) / static_cast<double>(height);
    const double x = (static_cast<double>(i % width) + 0.5) / static_cast<double>(width);
    const double depth = std::min({y - box[0], box[2] - y, x - box[1], box[3] - x});
    wrong += std::abs(depth) > 1e-4 && mask.values<std::int64_t>()[i] != (depth > 0 ? number : 0);
  }
  CHECK(wrong == 0);
}

Dataset torchvision_input() {
  const Tensor picture = image_answer("/geometry/input");
  return from_tensors({{"image", picture},
                       {"mask", picture},
                       {"boxes", image_answer("/geometry/boxes", DType::float32)}});
}

template <class Options>
void check_as_torchvision(const std::string& name,
                          Dataset (Dataset::*op)(const FieldNames&, const Options&) const,
                          Options options) {
  options.masks = {"mask"};
  options.boxes = "boxes";
  const std::string answers = "/geometry/moves/" + name;
  for (const auto& [method, key] : {std::pair(Interpolation::bilinear, "/bilinear"),
                                    std::pair(Interpolation::bicubic, "/bicubic"),
                                    std::pair(Interpolation::nearest, "/nearest")}) {
    INFO(answers, std::string(key));
    options.method = method;
    const Dataset moved = (torchvision_input().*op)("image", options);
    const Element row = first_row_of(moved);
    CHECK(largest_difference(row["image"], image_answer(answers + key)) <= 1);
    CHECK(row["mask"] == image_answer(answers + "/nearest"));
    CHECK(largest_difference(row["boxes"], image_answer(answers + "/boxes", DType::float32)) <
          1e-4);
    check_all_instruction_sets_agree([&] { return first_row_of(moved); });
  }
}

void check_draws_as_torchvision(const std::string& name, const Op& op) {
  const Element row{{"image", Tensor(DType::uint8, {60, 80, 1})},
                    {"boxes", boxes_of({0.45, 0.45, 0.55, 0.55})}};
  std::array<std::vector<float>, 4> bounds;
  for (const Element& moved : op(from_tensors(row).repeat(1500), "image").iterate({.seed = 1})) {
    for (std::size_t i = 0; i < moved["boxes"].size(); ++i)
      bounds[i].push_back(moved["boxes"].values<float>()[i]);
  }
  const Tensor quantiles = image_answer("/geometry/draws/" + name, DType::float32);
  for (std::size_t i = 0; i < quantiles.size(); ++i) {
    const std::vector<float>& ours = bounds[i / 5];
    const auto share_below = [&](float limit) {
      return static_cast<double>(
                 std::ranges::count_if(ours, [=](float one) { return one < limit; })) /
             static_cast<double>(ours.size());
    };
    INFO(name, ", quantile ", i);
    const double share = 0.1 + 0.2 * static_cast<double>(i % 5);
    CHECK(share_below(quantiles.values<float>()[i] - 1e-4F) < share + 0.045);
    CHECK(share_below(quantiles.values<float>()[i] + 1e-4F) > share - 0.045);
  }
}

}  // namespace

TEST_CASE("images, masks and boxes get torchvision's values") {
  check_as_torchvision("shrink", &Dataset::resize, {.height = 4, .width = 6});
  check_as_torchvision("enlarge", &Dataset::resize, {.height = 11, .width = 17});
  check_as_torchvision("center", &Dataset::resize_and_center_crop, {7, 4, 5});
  check_as_torchvision("pad", &Dataset::resize_and_center_crop, {4, 9, 3});
  check_as_torchvision("affine", &Dataset::random_affine,
                       {.degrees = {20, 20},
                        .scale = {1.25, 1.25},
                        .shear = {10, 10, -5, -5},
                        .value = 7,
                        .mask_value = 7});
}

TEST_CASE("resize_and_center_crop rounds as torchvision does") {
  const Tensor cases = image_answer("/geometry/center_crops", DType::int64);
  for (auto one = cases.values<std::int64_t>(); !one.empty(); one = one.subspan(6)) {
    const Dataset image = from_tensors({{"image", noise_image({one[0], one[1], 1})}});
    CHECK(first_row_of(image.resize_and_center_crop("image", {64, 56})) ==
          first_row_of(image.resize("image", {one[2], one[3]})
                           .crop_to_bounding_box("image", one[4], one[5], 56, 56)));
  }
}

TEST_CASE("random moves are drawn as torchvision draws them") {
  constexpr Interpolation quick = Interpolation::nearest;
  check_draws_as_torchvision(
      "random_resized_crop", [](const Dataset& rows, const FieldNames& images) {
        return rows.random_resized_crop(
            images, {.height = 16, .width = 16, .method = quick, .boxes = "boxes"});
      });
  check_draws_as_torchvision("scale_jitter", [](const Dataset& rows, const FieldNames& images) {
    return rows.scale_jitter(images,
                             {.height = 40, .width = 40, .method = quick, .boxes = "boxes"});
  });
  check_draws_as_torchvision("random_affine", [](const Dataset& rows, const FieldNames& images) {
    return rows.random_affine(
        images, {{-10, 40}, {0.1, 0.3}, {0.5, 1.5}, {-20, 5, 0, 15}, quick, 0, 0, {}, "boxes"});
  });
}

TEST_CASE("a flip has the chance that it is given") {
  const Tensor image = noise_image({1, 2, 1});
  const Dataset images = from_tensors({{"image", image}}).repeat(500);
  for (const auto& [probability, unflipped] : {std::pair(0.0, 500), {0.2, 400}, {1.0, 0}}) {
    const Rows rows =
        read_rows(images.random_flip_left_right("image", {.probability = probability}));
    const auto count = std::ranges::count(rows, Element{{"image", image}});
    CHECK(std::abs(count - unflipped) <= (unflipped % 500 == 0 ? 0 : 30));
  }
}

TEST_CASE("several images and all their frames get the draw that one image would") {
  const Tensor stack = noise_image({2, 2, 20, 30, 3});
  const Tensor last = frame_at(frame_at(stack, 1), 1);
  const Dataset rows =
      from_tensors(
          {{"stack", stack}, {"last", last}, {"none", Tensor(DType::uint8, {0, 20, 30, 3})}})
          .repeat(3);
  for (const auto& [name, op] : moving_ops()) {
    CAPTURE(name);
    const Rows alone = read_rows(op(rows, "last"));
    const Rows together = read_rows(op(rows, {"none", "stack", "last"}));
    for (std::size_t i = 0; i < alone.size(); ++i) {
      CHECK(together[i]["last"] == alone[i]["last"]);
      CHECK(frame_at(frame_at(together[i]["stack"], 1), 1) == alone[i]["last"]);
      CHECK(together[i]["none"].shape() == with_first(0, alone[i]["last"].shape()));
    }
  }
}

TEST_CASE("each box stays on its mask, and takes its name with it when it leaves") {
  std::size_t dropped = 0;
  for (const auto& [name, op] : moving_ops({{"masks"}, "boxes", {"names", "masks"}})) {
    CAPTURE(name);
    for (const Element& row : read_rows(op(from_tensors(scene()).repeat(8), "image"))) {
      const std::span names = row["names"].values<std::string>();
      REQUIRE(row["boxes"].shape() == Shape{names.size(), 4});
      REQUIRE(row["masks"].shape() ==
              Shape{names.size(), row["image"].shape()[0], row["image"].shape()[1], 1});
      dropped += 3 - names.size();
      for (std::size_t i = 0; i < names.size(); ++i) {
        check_mask_fills_box(frame_at(row["masks"], i),
                             row["boxes"].values<float>().subspan(4 * i, 4), std::stoi(names[i]));
      }
    }
  }
  CHECK(dropped > 30);
}

TEST_CASE("ops that move masks and boxes pass the harness") {
  for (const auto& [name, op] : moving_ops({{"masks"}, "boxes", {"names", "masks"}})) {
    CAPTURE(name);
    CHECK(check_dataset(op(from_tensors(scene()).repeat(3), "image")).size() == 3);
  }
}

TEST_CASE("a box that only touches the crop is dropped, and a flat one inside it is kept") {
  const Element row{{"image", noise_image({10, 10, 1})},
                    {"boxes", boxes_of({0, 0, 0.3, 1, 0.5, 0.5, 0.5, 0.9})}};
  const Dataset cropped =
      from_tensors(row).crop_to_bounding_box("image", 3, 0, 4, 10, {.boxes = "boxes"});
  CHECK(first_row_of(cropped)["boxes"] == boxes_of({0.5, 0.5, 0.5, 0.9}));
  CHECK(cropped.schema()["boxes"].shape == Shape{Shape::varies, 4});
}

TEST_CASE("a row with no objects has no masks of any size") {
  const Element row{{"image", noise_image({20, 30, 3})},
                    {"masks", Tensor(DType::string, {0})},
                    {"boxes", boxes_of({})}};
  const Dataset rows = from_tensors(row).decode_image("masks", {.palette_indices = true});
  for (const auto& [name, op] : moving_ops({{"masks"}, "boxes", {"masks"}})) {
    CAPTURE(name);
    const Element moved = first_row_of(op(rows, "image"));
    CHECK(moved["masks"].shape() ==
          Shape{0, moved["image"].shape()[0], moved["image"].shape()[1], 1});
  }
  const Dataset frames = rows.resize("masks", {4, 5}).random_flip_left_right("masks");
  CHECK(first_row_of(frames)["masks"].shape() == Shape{0, 4, 5, 1});
}

TEST_CASE("depths keep their 16 bits, and masks may have two dimensions") {
  const Tensor depths(std::vector<std::uint16_t>{1000, 65'000, 3, 5}, {1, 4, 1});
  const Tensor mask(std::vector<std::int32_t>{1, -2, 3, 70'000}, {1, 4});
  const Element row = first_row_of(
      from_tensors({{"depth", depths}, {"mask", mask}})
          .resize("depth", {.height = 1, .width = 2, .antialias = false, .masks = {"mask"}})
          .resize_with_crop_or_pad("depth", 1, 3, {.mask_value = -1, .masks = {"mask"}}));
  CHECK(row["depth"] == Tensor(std::vector<std::uint16_t>{33'000, 4, 0}, {1, 3, 1}));
  CHECK(row["mask"] == Tensor(std::vector<std::int32_t>{-2, 70'000, -1}, {1, 3}));
}

TEST_CASE("only ops that keep the whole image take images of several sizes") {
  const Dataset cameras =
      from_tensors({{"front", noise_image({8, 8, 3})}, {"wrist", noise_image({4, 6, 3})}});
  CHECK(first_row_of(cameras.resize({"front", "wrist"}, {.height = 2}))["wrist"].shape() ==
        Shape{2, 3, 3});
  CHECK_CONTAINS(error_of([&] { cameras.random_crop({"front", "wrist"}, 2, 2); }),
                 R"("wrist": each image must have the first image's height and width, [8, 8])");
}

TEST_CASE("bad boxes and masks are errors that name the record, and can be skipped") {
  const std::string& png = image_file("png palette").bytes;
  const auto record = [&](const std::vector<float>& boxes, const std::string& mask, int labels) {
    return Example()
        .set("image", png)
        .set("mask", mask)
        .set("boxes", Tensor(boxes))
        .set("labels", Tensor(DType::int64, {labels}));
  };
  const std::vector<std::pair<Example, std::string>> faults{
      {record({0, 0, 2, 5}, png, 1), R"("boxes": box 0 is [0, 0, 2, 5], which is out of range)"},
      {record({0.5, 0, 0.25, 1}, png, 1), "out of range"},
      {record({0, NAN, 1, 1}, png, 1), "out of range"},
      {record({0, 0, 1, 1}, png, 2), R"("labels": a per_box field has a row for each box)"},
      {record({0, 0, 1, 1}, image_file("png interlaced").bytes, 1), R"("mask": a mask must have)"},
      {record({0, 0, 1, 1}, image_file("png RGB").bytes, 1), "decode_image"}};
  for (const auto& [bad, reason] : faults) {
    const ScratchFolder folder;
    RecordWriter writer(folder / "scenes.tfrecord");
    writer.write(record({0, 0, 1, 1}, png, 1));
    writer.write(bad);
    writer.close();
    const Dataset rows = tfrecord(folder.path())
                             .parse_example({{"image", fixed<std::string>()},
                                             {"mask", fixed<std::string>()},
                                             {"boxes", fixed<float>({1, 4})},
                                             {"labels", varlen<std::int64_t>()}})
                             .decode_image("image")
                             .decode_image("mask", {.palette_indices = true})
                             .random_resized_crop("image", {.height = 4,
                                                            .width = 4,
                                                            .masks = {"mask"},
                                                            .boxes = "boxes",
                                                            .per_box = {"labels"}});
    CHECK_CONTAINS(error_of(rows), "scenes.tfrecord: record 1");
    CHECK_CONTAINS(error_of(rows), reason);
    CHECK(read_rows(ignoring_errors(rows)).size() == 1);
  }
}

TEST_CASE("boxes and masks on a file that EXIF data turns need to be told which way is up") {
  const auto scene = [](const char* file, std::optional<bool> apply_orientation) {
    return from_tensors({{"image", image_file(file).bytes}, {"boxes", boxes_of({0, 0, 0.5, 1})}})
        .decode_image("image", {.apply_orientation = apply_orientation});
  };
  const RandomResizedCropOptions crop{.height = 2, .width = 2, .boxes = "boxes"};
  const Dataset askew = scene("png orientation 6", {});
  for (const Dataset& between :
       {askew, askew.ignore_errors(), askew.shuffle(2).map([](Element&) {}).prefetch(),
        range(1).flat_map([&](const Element&) { return askew; })}) {
    CHECK_CONTAINS(error_of(between.random_resized_crop("image", crop).ignore_errors()),
                   "either way up");
  }
  CHECK_CONTAINS(error_of(askew.copy("image", "mask").flip_up_down("image", {.masks = {"mask"}})),
                 "either way up");

  const auto shape_of = [](const Dataset& rows, const char* boxes) {
    return first_row_of(rows.flip_up_down("image", {.boxes = boxes}))["image"].shape();
  };
  CHECK(shape_of(askew, "") == Shape{7, 3, 1});
  CHECK(shape_of(scene("png orientation 6", true), "boxes") == Shape{7, 3, 1});
  CHECK(shape_of(scene("png orientation 6", false), "boxes") == Shape{3, 7, 1});
  CHECK(shape_of(scene("png orientation 1", {}), "boxes") == Shape{3, 7, 1});
}

TEST_CASE("an image whose channels were put first is refused, until they are put back") {
  const Dataset planes =
      from_tensors({{"image", noise_image({8, 6, 3})}}).transpose("image", {2, 0, 1});
  const Dataset floats = planes.cast("image", DType::float32);
  CHECK_CONTAINS(error_of([&] { floats.resize("image", {4, 4}); }), "has its channels first");
  const Dataset later = floats.rename("image", "x").shuffle(2).ignore_errors().select({"x"});
  CHECK_CONTAINS(error_of([&] { later.flip_left_right("x"); }), "has its channels first");
  const Dataset back = floats.transpose("image", {1, 2, 0}).resize("image", {4, 4});
  CHECK(first_row_of(back)["image"].shape() == Shape{4, 4, 3});
}

TEST_CASE("fields and ranges that cannot be right are refused when the dataset is built") {
  const Dataset rows = from_tensors(scene());
  const auto refusal_with = [&](const FieldNames& images, const FlipOptions& options) {
    return error_of([&] { rows.flip_up_down(images, options); });
  };
  CHECK_CONTAINS(refusal_with(Texts(), {}), "at least one image");
  CHECK_CONTAINS(refusal_with({"image", "image"}, {}), "named twice");
  CHECK_CONTAINS(refusal_with("image", {.masks = {"image"}}), "named twice");
  CHECK_CONTAINS(refusal_with("image", {.masks = {"names"}}), "Call decode_image first");
  CHECK_CONTAINS(refusal_with("image", {.per_box = {"names"}}), "give boxes too");
  CHECK_CONTAINS(refusal_with("image", {.boxes = "masks"}), "boxes are float32[n, 4]");
  CHECK_CONTAINS(error_of([&] { rows.random_affine("image", {.degrees = {9, 1}}); }),
                 "lowest first");
  CHECK_CONTAINS(error_of([&] { rows.random_affine("image", {.scale = {2}}); }), "have 2 numbers");
  CHECK_THROWS_AS(rows.random_affine("image", {.shear = {90}}), Error);
  CHECK_THROWS_AS(rows.random_affine("image", {.value = 300}), Error);
  CHECK_THROWS_AS(rows.scale_jitter("image", {8, 8, 0}), Error);
  CHECK_THROWS_AS(rows.resize_and_center_crop("image", {.height = 8}), Error);
  CHECK_THROWS_AS(rows.random_flip_up_down("image", {.probability = NAN}), Error);
}

}  // namespace headrace::testing

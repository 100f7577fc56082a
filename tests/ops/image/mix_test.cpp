// mixup and cutmix.

#include <algorithm>
#include <headrace/record.hpp>

#include "lib/core/values.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/lib/image/colour_answers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

// Row i has the label i, and a plain image of the level `step * i`.
Dataset plain_images(int count, const Shape& shape, int step) {
  Tensor images(DType::uint8, with_first(count, shape));
  for (int i = 0; i < count; ++i) {
    fill_with(static_cast<std::uint8_t>(step * i), images, i * size_of(shape), size_of(shape));
  }
  return zip({from_tensor_slices({{"x", images}}), range(count).rename("0", "label")});
}

/// Checks that each image's mean is what its label makes of the plain images' levels.
void check_labels_follow_images(const Rows& batches, int step, double tolerance) {
  for (const Element& batch : batches) {
    Tensor values;
    convert_values(batch["x"], DType::float64, values);
    const std::int64_t rows = batch["label"].shape()[0];
    const std::int64_t classes = batch["label"].shape()[1];
    const std::size_t length = values.size() / rows;
    for (std::int64_t row = 0; row < rows; ++row) {
      double mean = 0;
      for (const double value : values.values<double>().subspan(row * length, length)) {
        mean += value / static_cast<double>(length);
      }
      double total = 0;
      for (int i = 0;
           const double share : batch["label"].values<float>().subspan(row * classes, classes)) {
        mean -= share * step * i++;
        total += share;
      }
      CHECK(std::abs(mean) <= tolerance);
      CHECK(total == doctest::Approx(1));
    }
  }
}

TEST_CASE("mixed labels say how much of each image is there, in any type and layout") {
  const auto mixed = [](const Dataset& rows) {
    return rows.batch(3).mixup_or_cutmix("x", "label", 7);
  };
  const Dataset images = plain_images(7, {6, 9, 3}, 30).repeat(3);
  const Rows batches = check_op(images, mixed, {.ignores_extra_errors = false});
  check_labels_follow_images(batches, 30, 0.501);
  for (const DType dtype : {DType::float32, DType::float64, DType::float16, DType::bfloat16}) {
    const Dataset cast = images.cast("x", dtype);
    const Rows turned = read_rows(mixed(cast.transpose("x", {2, 0, 1})));
    check_labels_follow_images(turned, 30, width_of(dtype) == 2 ? 0.501 : 1e-4);
    CHECK(turned == read_rows(mixed(cast).transpose("x", {0, 3, 1, 2})));
  }
  check_labels_follow_images(read_rows(mixed(plain_images(7, {2, 6, 9, 1}, 30).repeat(3))), 30,
                             0.501);
  check_labels_follow_images(
      read_rows(images.batch(4).cutmix("x", "label", 7).mixup("x", "label", 7).take(1)), 30, 0.501);
}

TEST_CASE("a row is mixed with the one before it, and its label is smoothed") {
  const Dataset batches = plain_images(3, {1}, 1).cast("x", DType::float32).batch(3);
  const Element batch = read_rows(batches.mixup("x", "label", 4, {.label_smoothing = 0.2})).at(0);
  const float kept = batch["x"].values<float>()[1];
  CHECK(largest_difference(batch["x"], Tensor(std::array{2 - 2 * kept, kept, 1 + kept}, {3, 1})) <
        1e-6);
  const float own = 0.05F + 0.8F * kept;
  const float other = 0.9F - own;
  const std::array shares{own,   0.05F, other, 0.05F, other, own,
                          0.05F, 0.05F, 0.05F, other, own,   0.05F};
  CHECK(largest_difference(batch["label"], Tensor(shares, {3, 4})) < 1e-6);
}

TEST_CASE("mixup and cutmix draw as torchvision does") {
  const Dataset pairs = plain_images(2, {24, 40, 1}, 2).batch(2).cache().repeat(2000);
  for (const double alpha : {0.2, 0.8, 4.0}) {
    std::vector<double> kept;
    for (const Element& batch : read_rows(pairs.mixup("x", "label", 2, {alpha}))) {
      kept.push_back(batch["label"].values<float>()[0]);
    }
    check_spread(kept, fmt::format("/mixup/{}", alpha));
  }
  std::vector<image::Box> boxes;
  for (const Element& batch : read_rows(pairs.cutmix("x", "label", 2))) {
    boxes.push_back(marked_box(batch["x"].values<std::uint8_t>().first(960)));
  }
  check_spread(boxes, "/cutmix");
}

TEST_CASE("mixup_or_cutmix chooses for each batch") {
  const Dataset pairs =
      plain_images(2, {24, 40, 1}, 1).cast("x", DType::float32).batch(2).repeat(500);
  int blended = 0;
  int unmixed = 0;
  const MixupOrCutmixOptions options{
      .cutmix_alpha = 100, .cutmix_probability = 0.25, .probability = 0.8};
  for (const Element& batch : read_rows(pairs.mixup_or_cutmix("x", "label", 2, options))) {
    const float first = batch["x"].values<float>()[0];
    blended += first > 0 && first < 1 ? 1 : 0;
    unmixed += batch["label"].values<float>()[0] == 1 ? 1 : 0;
  }
  CHECK(std::abs(blended - 300) < 44);  // Four standard errors, like the next.
  CHECK(std::abs(unmixed - 100) < 36);
}

TEST_CASE_FIXTURE(ScratchFolder,
                  "mixing refuses what it cannot do, and names a bad label's record") {
  RecordWriter writer(*this / "a");
  for (const int label : {0, 1, 3, 2}) writer.write(Example().set("x", 0.5F).set("label", label));
  writer.close();
  const Dataset records =
      tfrecord(*this / "a")
          .parse_example({{"x", fixed<float>()}, {"label", fixed<std::int64_t>()}});
  const std::string error = error_of(records.batch(4).mixup("x", "label", 3));
  CHECK_CONTAINS(error, "record 2 at");
  CHECK_CONTAINS(error, "the label is 3, but with num_classes 3 they go from 0 to 2");
  CHECK(read_rows(ignoring_errors(records.batch(2).mixup("x", "label", 3))).size() == 1);

  CHECK_CONTAINS(error_of([&] { records.mixup("x", "label", 4); }), "Call it after batching");
  CHECK_CONTAINS(error_of([&] { records.batch(2).cutmix("x", "label", 4); }), "a batch of images");
  CHECK_CONTAINS(error_of([&] { records.batch(2).mixup("label", "x", 4); }), "labels are integers");
  CHECK_CONTAINS(error_of([&] { records.batch(2).mixup("x", "label", 4, {0}); }), "alpha must be");
  CHECK_CONTAINS(error_of([&] { records.cast("x", DType::int32).batch(2).mixup("x", "label", 4); }),
                 "not int32");
}

}  // namespace
}  // namespace headrace::testing

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <headrace/headrace.hpp>

#include "lib/core/values.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

Dataset labelled_images() {
  return from_tensor_slices({{"label", noise_image({11})}, {"image", noise_image({11, 5, 13, 3})}});
}

Dataset normalized(const Dataset& rows, DType dtype = DType::float32) {
  return rows.normalize("image", {120, 110, 100}, {50, 60, 70}, {dtype});
}

/// The harness holds the rewrite to the ops as they were written.
void check_written_into_batches(const Dataset& batches, bool is_expected = true) {
  const std::string plan = batches.explain();
  CAPTURE(plan);
  CHECK((plan.substr(plan.rfind('\n')).find("normalize") != std::string::npos) == is_expected);
  CHECK(!check_dataset(batches).empty());
}

}  // namespace

TEST_CASE("normalize rounds to 16 bits as cast does, on every instruction set") {
  // Each exponent that a float16 can have or round to, with fractions at and beside the ties.
  std::vector<float> numbers{0, -0.0F, 65'519, 1e-42F};
  for (std::uint32_t exponent = 100; exponent < 142; ++exponent) {
    for (const std::uint32_t fraction :
         {0, 0xfff, 0x1000, 0x1001, 0x3000, 0x8000, 0x18000, 0x400000, 0x7fffff}) {
      numbers.push_back(std::bit_cast<float>(exponent << 31U | exponent << 23U | fraction));
    }
  }
  for (const DType dtype : {DType::float16, DType::bfloat16}) {
    const Dataset finite = from_tensors({{"image", Tensor(numbers)}});
    const Dataset odd = from_tensors({{"image", Tensor(std::vector{NAN, INFINITY, -INFINITY})}});
    for (const Dataset& rows : {finite, odd}) {
      const auto read = [&] { return read_rows(rows.normalize("image", {0}, {1}, {dtype})); };
      CHECK(read() == read_rows(rows.cast("image", dtype)));
      check_all_instruction_sets_agree(read);
    }
    const Dataset bytes = labelled_images();
    CHECK(read_rows(normalized(bytes, dtype)) == read_rows(normalized(bytes).cast("image", dtype)));
  }
}

TEST_CASE("normalize takes depths, and refuses what float16 cannot hold") {
  const Dataset depths =
      from_tensors({{"image", Tensor(std::vector<std::uint16_t>{500, 65'535})}}).repeat(2);
  CHECK(read_rows(depths.normalize("image", {0}, {1000})).at(0)[0] ==
        Tensor(std::vector{0.5F, 65.535F}));
  CHECK_CONTAINS(error_of(depths.normalize("image", {0}, {1}, {DType::float16}).batch(2)),
                 "float16 cannot hold the value 65535");
  CHECK_THROWS_AS(depths.normalize("image", {0}, {1}, {DType::int8}), Error);
}

TEST_CASE("values are normalised straight into their batch") {
  const Dataset rows = labelled_images();
  check_written_into_batches(normalized(rows).batch(4));
  check_written_into_batches(normalized(rows).transpose("image", {0, 2, 1}).padded_batch(4));
  check_written_into_batches(normalized(rows.window(2, {.drop_remainder = true}), DType::bfloat16)
                                 .transpose("image", {0, 3, 1, 2})
                                 .batch(2));

  const Dataset planes =
      normalized(failing_before(rows, 5), DType::float16).transpose("image", {2, 0, 1});
  check_written_into_batches(
      ignoring_errors(planes.rename("image", "x")).select({"x", "label"}).batch(3));
  const Dataset views = normalized(rows.copy("image", "view")).normalize("view", {0}, {255});
  check_written_into_batches(views.transpose("view", {2, 0, 1}).batch(4, {.drop_remainder = true}));
  check_all_instruction_sets_agree([&] { return read_rows(ignoring_errors(planes).batch(3)); });
}

TEST_CASE("rows that need padding, or another op, are normalised first") {
  const Dataset rows = normalized(labelled_images());
  check_written_into_batches(rows.padded_batch(4, {.padded_shapes = {{"image", {6, 13, 3}}}}),
                             false);
  check_written_into_batches(rows.flip_up_down("image").batch(4), false);
}

}  // namespace headrace::testing

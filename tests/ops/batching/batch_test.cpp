// Ops that gather rows: batch, padded_batch, bucketing, windows and groups.

#include <algorithm>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

/// Rows whose field "x" is that many copies of the length.
Dataset rows_of_lengths(const Integers& lengths) {
  const auto fill = [](const Element& row) {
    const std::int64_t length = row[0].item<std::int64_t>();
    return Element{{"x", Tensor(Integers(length, length))}};
  };
  return from_tensor_slices(Tensor(lengths))
      .map(fill, {.schema = {{"x", DType::int64, {Shape::varies}}}});
}

TEST_CASE("batch stacks every field") {
  const Dataset rows =
      from_tensor_slices({{"x", Tensor(std::vector<float>{1, 2, 3, 4, 5, 6}, {3, 2})},
                          {"name", Tensor(std::vector<std::string>{"a", "b", "c"})}});
  const Rows batches = check_op(rows, [](const Dataset& input) { return input.batch(2); });
  REQUIRE(batches.size() == 2);
  CHECK(batches[0] == Element{{"x", Tensor(std::vector<float>{1, 2, 3, 4}, {2, 2})},
                              {"name", Tensor(std::vector<std::string>{"a", "b"})}});
  CHECK(printed(rows.batch(2, {.drop_remainder = true}).schema()) ==
        "{x: float32[2, 2], name: string[2]}");
  CHECK(check_op(rows.batch(2), [](const Dataset& input) { return input.unbatch(); }) ==
        read_rows(rows));
}

TEST_CASE("unequal rows name the field, the row and both sizes, and cannot be ignored") {
  const Dataset rows = rows_of_lengths({2, 2, 5});
  CHECK_CONTAINS(error_of(ignoring_errors(rows.batch(3))),
                 R"(batch: "x" is int64[5] in row 2 of the batch, but int64[2] in row 0)");
  CHECK_CONTAINS(
      error_of(rows.padded_batch(3, {.padded_shapes = {{"x", {4}}}})),
      R"("x" is int64[5] in row 2 of the batch, but the padded shape is [4]. Rows are never cut)");
  const auto second_row = [](const Element& other) {
    return range(2)
        .map([other](const Element& row) { return row[0].item<std::int64_t>() == 0 ? row : other; })
        .padded_batch(2);
  };
  CHECK_CONTAINS(error_of(second_row({{"0", 1.5F}})),
                 "float32[] in row 1 of the batch, but int64[] in row 0");
  CHECK_CONTAINS(error_of(second_row({{"y", 1}})),
                 R"(row 1 of the batch has the fields "y", but row 0 has "0")");
}

TEST_CASE("padding is written over whatever an earlier batch left, and lengths are true") {
  const Rows batches = check_op(rows_of_lengths({3, 3, 3, 1, 0, 2}),
                                [](const Dataset& rows) { return rows.padded_batch(2); });
  CHECK(integers(batches, "x") == Integers{3, 3, 3, 3, 3, 3, 3, 3, 3, 1, 0, 0, 0, 0, 2, 2});
  CHECK(integers(batches, "x_length") == Integers{3, 3, 3, 1, 0, 2});
}

TEST_CASE("lengths are added for exactly the fields that may vary") {
  const Dataset fixed_rows =
      from_tensor_slices({{"x", Tensor(DType::uint8, {4, 3})}, {"y", Tensor(DType::uint8, {4})}});
  CHECK(read_rows(fixed_rows.padded_batch(4)).at(0).size() == 2);
  const Element unknown = read_rows(fixed_rows.map([](Element&) {}).padded_batch(4)).at(0);
  CHECK(std::ranges::equal(unknown.names(), std::vector{"x", "y", "x_length"}));

  const Dataset taken = rows_of_lengths({1}).enumerate().rename("index", "x_length");
  CHECK_CONTAINS(error_of([&] { taken.padded_batch(2); }),
                 R"(padded_batch: the name "x_length" is taken)");
  CHECK(read_rows(taken.padded_batch(2, {.add_lengths = false})).size() == 1);
}

TEST_CASE("padding options are checked when the dataset is built") {
  const Dataset rows = rows_of_lengths({1, 2});
  CHECK(integers(read_rows(rows.padded_batch(2, {.padding_values = {{"x", -1}}})), "x") ==
        Integers{1, -1, 2, 2});
  CHECK_CONTAINS(error_of([&] { rows.padded_batch(2, {.padding_values = {{"x", 0.5}}}); }),
                 "cannot be padded with float64[] 0.5");
  CHECK_CONTAINS(error_of([&] { rows.padded_batch(2, {.padding_values = {{"y", 0}}}); }),
                 "there is no field \"y\"");
  CHECK_CONTAINS(error_of([&] { rows.padded_batch(2, {.padded_shapes = {{"x", {2, 2}}}}); }),
                 "cannot be padded to [2, 2]");
}

TEST_CASE("one padding value serves every field that has a dimension") {
  const Dataset rows = rows_of_lengths({1, 2}).map([](Element& row) {
    row.set("weights", Tensor(std::vector<float>(row["x"].size(), 0.5F)));
    row.set("name", "a scalar");
  });
  for (const Dataset& batches :
       {rows.padded_batch(2, {.padding_values = -1}),
        rows.bucket_by_sequence_length("x", {9}, {2, 2}, {.padding_values = -1.0})}) {
    const Rows padded = read_rows(batches);
    CHECK(integers(padded, "x") == Integers{1, -1, 2, 2});
    CHECK(padded.at(0)["weights"] == Tensor(std::vector{0.5F, -1.0F, 0.5F, 0.5F}, {2, 2}));
  }
  CHECK(integers(read_rows(rows.padded_batch(2, {.padding_values = 0})), "x")[1] == 0);
  CHECK(integers(read_rows(rows.padded_batch(2, {.padding_values = {{"x", 0}}})), "x")[1] == 0);
  CHECK_CONTAINS(error_of([&] { read_rows(rows.padded_batch(2, {.padding_values = "<pad>"})); }),
                 "Give padding_values by field");
}

TEST_CASE("buckets gather similar lengths") {
  const Rows batches = check_op(rows_of_lengths({1, 7, 2, 8, 4, 0, 9}), [](const Dataset& rows) {
    return rows.bucket_by_sequence_length("x", {3, 7}, {2, 2, 3});
  });
  CHECK(integers(batches, "x_length") == Integers{1, 2, 7, 8, 9, 0, 4});
  CHECK_CONTAINS(error_of([] { range(3).bucket_by_sequence_length("0", {3}, {1, 1}); }),
                 "is a scalar, so it has no length");
  CHECK_CONTAINS(
      error_of([] { rows_of_lengths({1}).bucket_by_sequence_length("x", {3, 3}, {1, 1, 1}); }),
      "must rise");
}

TEST_CASE("one very wide row does not pad a whole batch") {
  const Integers lengths{3, 4, 3, 500, 2, 2, 5, 5, 5, 5, 1};
  const Rows batches = check_op(rows_of_lengths(lengths), [](const Dataset& rows) {
    return rows.bucket_by_sequence_length("x", {}, {100}, {.max_padded_values = 20});
  });
  CHECK(integers(batches, "x_length") == lengths);
  std::vector<Shape> shapes;
  for (const Element& batch : batches) shapes.push_back(batch["x"].shape());
  CHECK(shapes == std::vector<Shape>{{3, 4}, {1, 500}, {4, 5}, {3, 5}});
}

TEST_CASE("a rare bucket's row does not wait for the end") {
  Integers lengths(100, 1);
  lengths[2] = 9;
  const Rows batches = check_op(rows_of_lengths(lengths), [](const Dataset& rows) {
    return rows.bucket_by_sequence_length("x", {5}, {4, 4}, {.max_age = 10});
  });
  CHECK(integers({batches.at(2)}, "x_length") == Integers{9});
  CHECK(integers(batches, "x_length").size() == 100);
}

TEST_CASE("a row that has no bucket can be skipped, and resumed past") {
  const Dataset batches =
      rows_of_lengths({1, 9, 2, 3, 9, 1})
          .bucket_by_sequence_length("x", {2, 4}, {2, 2, 2}, {.pad_to_bucket_boundary = true});
  CHECK_CONTAINS(error_of(batches), "has the length 9, and no boundary above it");
  CHECK(integers(check_dataset(ignoring_errors(batches)), "x") == Integers{2, 2, 0, 3, 3, 3, 1, 1});
}

TEST_CASE("windows overlap, strings and all") {
  const Rows windows = check_op(
      range(60), [](const Dataset& rows) { return rows.window(3, {.shift = 17, .stride = 4}); });
  CHECK(integers(windows) == Integers{0, 4, 8, 17, 21, 25, 34, 38, 42, 51, 55, 59});
  using Words = std::vector<std::string>;
  const Rows pairs = check_dataset(from_tensor_slices(Tensor(Words{"a", "b", "c"}))
                                       .window(2, {.shift = 1, .drop_remainder = true}));
  CHECK(pairs ==
        Rows{Element::tuple(Tensor(Words{"a", "b"})), Element::tuple(Tensor(Words{"b", "c"}))});
}

TEST_CASE("group_by_window resumes inside a window, with any keys") {
  const auto key = [](const Element& row) {
    return row[0].item<std::int64_t>() % 3 == 0 ? INT64_MIN : INT64_MAX;
  };
  const auto in_order = [](std::int64_t, const Dataset& window) { return window; };
  CHECK(integers(check_op(range(9), [&](const Dataset& rows) {
          return rows.group_by_window(key, in_order, 4);
        })) == Integers{1, 2, 4, 5, 0, 3, 6, 7, 8});
  const auto shuffled = [](std::int64_t, const Dataset& window) {
    return window.shuffle(9).batch(4);
  };
  CHECK(integers(check_dataset(range(90).group_by_window(key, shuffled, 9))).size() == 90);
}

}  // namespace
}  // namespace headrace::testing

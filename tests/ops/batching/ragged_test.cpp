// ragged_batch, and the ops that it meets.

#include <algorithm>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

/// Row `id` has id % 5 tokens, id % 3 words, and id % 2 points of two numbers.
Payloads listing_examples(std::int64_t count) {
  Payloads payloads;
  for (std::int64_t id = 0; id < count; ++id) {
    Example example;
    example.set("id", id).set("words", Payloads(id % 3, std::to_string(id)));
    if (id % 5 > 0) example.set("tokens", Integers(id % 5, 10 * id));
    if (id % 2 > 0) example.set("points", std::vector{0.5F, static_cast<float>(id)});
    payloads.push_back(example.serialize());
  }
  return payloads;
}

Dataset parse_listings(const Dataset& records) {
  return records.parse_example({{"tokens", varlen<std::int64_t>()},
                                {"id", fixed<std::int64_t>()},
                                {"words", varlen<std::string>()},
                                {"points", varlen<float>({2})}});
}

struct Listings {
  ScratchFolder folder;
  Dataset records = tfrecord(write_records(folder / "data", listing_examples(11)));
  Dataset rows = parse_listings(records);
};

TEST_CASE_FIXTURE(Listings, "ragged_batch joins lists, and says where each starts") {
  const Rows batches =
      check_op(records, [](const Dataset& input) { return parse_listings(input).ragged_batch(4); });
  REQUIRE(batches.size() == 3);
  CHECK(batches[1] == Element{{"tokens", Tensor(Integers{40, 40, 40, 40, 60, 70, 70})},
                              {"id", Tensor(Integers{4, 5, 6, 7})},
                              {"words", Tensor(Payloads{"4", "5", "5", "7"})},
                              {"points", Tensor(std::vector<float>{0.5, 5, 0.5, 7}, {2, 2})},
                              {"tokens_offsets", Tensor(Integers{0, 4, 4, 5, 7})},
                              {"words_offsets", Tensor(Integers{0, 1, 3, 3, 4})},
                              {"points_offsets", Tensor(Integers{0, 0, 1, 1, 2})}});
  CHECK(printed(rows.select({"id", "points"}).ragged_batch(4, {.drop_remainder = true}).schema()) ==
        "{id: int64[4], points: float32[?, 2], points_offsets: int64[5]}");
  CHECK(rows.ragged_batch(4).at(1) == batches[1]);
  CHECK(check_dataset(rows.map([](Element& /*row*/) {}).ragged_batch(4)) == batches);

  const Rows rest = [&] {
    Pipeline run = rows.ragged_batch(3).iterate(
        {.resume = position_after(rows.ragged_batch(4), 1), .allow_changes = true});
    return read_rows(run);
  }();
  CHECK(rest == read_rows(rows.skip(4).ragged_batch(3)));
}

TEST_CASE("ragged_batch of tensors follows the schema, though a batch's rows be alike") {
  const auto ones = [](std::int64_t width) {
    return from_tensor_slices(Tensor(Integers(2 * width, 1), {2, width}));
  };
  const Rows batches = check_dataset(ones(1).concatenate(ones(3)).ragged_batch(2));
  CHECK(integers(batches, "0_offsets") == Integers{0, 1, 2, 0, 3, 6});
  CHECK(read_rows(ones(3).ragged_batch(2)) == read_rows(ones(3).batch(2)));
}

TEST_CASE_FIXTURE(Listings, "a ragged batch comes apart into its rows") {
  for (const bool drop_remainder : {false, true}) {
    const Dataset again = rows.take(8).ragged_batch(4, {drop_remainder}).unbatch();
    CHECK(again.schema() == rows.schema());
    CHECK(check_dataset(again) == read_rows(rows.take(8)));
  }
  const Dataset narrow = rows.ragged_batch(4).cast("tokens_offsets", DType::int32);
  CHECK(read_rows(narrow.map([](Element& /*batch*/) {}).unbatch()) == read_rows(rows));

  // Outside a ragged batch, such a name means nothing.
  const Dataset plain = zip({range(4), range(4)}).rename("1", "0_offsets");
  CHECK(read_rows(plain.batch(2).unbatch()) == read_rows(plain));
  CHECK_CONTAINS(error_of([&] { plain.ragged_batch(2); }), R"(the name "0_offsets" is taken)");
}

TEST_CASE_FIXTURE(Listings, "each rank's slice of a ragged batch is a ragged batch of its rows") {
  const Rows all = read_rows(rows);
  for (const Remainder remainder : {Remainder::drop, Remainder::pad, Remainder::keep}) {
    for (int index = 0; index < 3; ++index) {
      const Rank rank{index, 3};
      const Dataset batches = rows.ragged_batch(5).cast("words_offsets", DType::int32);
      const Dataset slices = batches.slice_by_rank(rank, remainder);
      const Dataset ids = rows.select({"id"}).batch(5).slice_by_rank(rank, remainder);
      CHECK(integers(check_dataset(slices), "id") == integers(read_rows(ids), "id"));
      for (Element& row : read_rows(slices.unbatch())) {
        if (remainder == Remainder::pad) row.erase("is_padding");
        CHECK(row == all.at(row["id"].item<std::int64_t>()));
      }
    }
  }
}

TEST_CASE_FIXTURE(Listings, "what would part values from their offsets is refused") {
  const Dataset batches = rows.ragged_batch(4);
  const std::vector<std::function<void()>> chains{
      [&] { batches.reshape("tokens", {Shape::varies, 2}); },
      [&] { batches.transpose("points", {1, 0}); },
      [&] { batches.rename("tokens", "ids"); },
      [&] { batches.rename("tokens_offsets", "starts"); },
      [&] { batches.copy("tokens", "ids"); },
      [&] { batches.stack({"id", "tokens"}, "both"); },
      [&] { batches.batch(2); },
      [&] { batches.padded_batch(2); },
      [&] { batches.ragged_batch(2); },
      [&] { batches.window(2); },
      [&] { batches.pack("tokens", 20); },
      [&] { batches.bucket_by_sequence_length("tokens", {}, {2}); },
      [&] { batches.map([](Element& /*batch*/) {}).rename("id", "key"); }};
  for (const auto& chain : chains) CHECK_CONTAINS(error_of(chain), "out of step. Call it before");
  CHECK_CONTAINS(error_of([&] { batches.truncate("tokens", 2); }), "Truncate before batching");
  CHECK_CONTAINS(error_of([&] { batches.select({"id", "tokens"}); }), "Keep both, or neither");
  CHECK_CONTAINS(error_of(batches.map([](Element& /*batch*/) {}).select({"id", "tokens"})),
                 "Keep both, or neither");
  CHECK(read_rows(batches.rename("id", "key").select({"key"}).batch(1)).size() == 3);

  const auto changed = [&](const char* field, const Integers& values) {
    return batches.map([=](Element& batch) { batch[field] = Tensor(values); }).unbatch();
  };
  CHECK_CONTAINS(error_of(changed("tokens", {1, 2})), "needs its first dimension to be 6");
  CHECK_CONTAINS(error_of(changed("id", {1, 2})), "needs its first dimension to be 4");
  CHECK_CONTAINS(error_of(changed("tokens_offsets", {0, 4, 1, 3, 6})), "rise from 0");
  CHECK_CONTAINS(error_of(changed("words_offsets", {0, 3})), "one more than the rows");
}

TEST_CASE("ragged_batch refuses rows that differ past their first dimension, but for empty ones") {
  const auto shaped = [](const Shape& shape) {
    return from_tensors(Element::tuple(Tensor(DType::int8, shape)));
  };
  const Dataset rows = shaped({0, 0}).concatenate(shaped({1, 2}));
  CHECK(read_rows(rows.ragged_batch(2)).at(0)[0].shape() == Shape(1, 2));
  CHECK_CONTAINS(error_of(rows.concatenate(shaped({1, 3})).ragged_batch(3)),
                 "int8[1, 3] in row 2 of the batch, but int8[1, 2] in row 1");
}

TEST_CASE_FIXTURE(Listings, "ops on values give the same before a ragged batch as after it") {
  const auto change = [](const Dataset& input) {
    return input.hash_bucket({"words", "id"}, 1000)
        .cast({"tokens", "words"}, DType::int16)
        .lookup("tokens", Tensor(Integers{20, 10}), {.default_value = -1});
  };
  const Dataset cut = rows.truncate({"tokens", "words"}, 1);
  const Dataset before = change(cut).ragged_batch(4);
  CHECK_CONTAINS(before.explain(), "+ ragged_batch(4)");
  CHECK(check_dataset(before) == check_dataset(change(cut.ragged_batch(4))));
  CHECK(integers(read_rows(before.take(1)), "tokens") == Integers{1, 0, -1});

  // Padding is not hashed.
  const Rows padded = check_dataset(rows.hash_bucket("words", 1000).padded_batch(4));
  CHECK(padded[0]["words"].values<std::int64_t>()[0] == 0);
}

TEST_CASE_FIXTURE(Listings, "a bad row costs a ragged batch only itself, whichever op finds it") {
  const auto lookup = [](const Dataset& input) {
    return input.lookup("tokens", Tensor(Integers{10, 20, 40, 60, 70, 80}));
  };
  const Rows batches = check_dataset(ignoring_errors(lookup(rows)).ragged_batch(4));
  CHECK(integers(batches, "id") == Integers{0, 1, 2, 4, 5, 6, 7, 8, 10});
  CHECK(integers({batches[0]}, "tokens_offsets") == Integers{0, 0, 1, 3, 7});
  CHECK_CONTAINS(error_of(lookup(rows).ragged_batch(4)), "record 3 at byte");
  CHECK(error_of(lookup(rows).ragged_batch(4)) == error_of(lookup(rows)));
  CHECK(error_of(lookup(ignoring_errors(rows)).ragged_batch(4)) == error_of(lookup(rows)));

  // After the batch, it costs all four rows, though their lists have six values.
  const auto lost = [&](std::int64_t max_errors) {
    return lookup(rows.take(4).ragged_batch(4))
        .ignore_errors({.max_errors = max_errors, .on_error = [](const DataError&) {}});
  };
  CHECK(read_rows(lost(4)).empty());
  CHECK_CONTAINS(error_of(lost(3)), "max_errors");
}

}  // namespace
}  // namespace headrace::testing

// pack, and mixtures that are weighted by tokens.

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

constexpr std::int64_t document_unit = 10'000;

/// Its tokens count up from (number + 1) * document_unit.
Integers document_of(std::int64_t number, std::int64_t length) {
  Integers tokens(length);
  std::iota(tokens.begin(), tokens.end(), (number + 1) * document_unit);
  return tokens;
}

Dataset documents_of(const Integers& lengths, std::int64_t first = 0) {
  const auto fill = [lengths, first](const Element& row) {
    const std::int64_t i = row[0].item<std::int64_t>();
    return Element{{"x", Tensor(document_of(first + i, lengths[i]))}};
  };
  return range(std::ssize(lengths)).map(fill, {.schema = {{"x", DType::int64, {Shape::varies}}}});
}

Integers random_lengths(std::size_t count, std::int64_t longest, std::uint64_t seed = 0) {
  Random random(seed);
  Integers lengths(count);
  for (std::int64_t& length : lengths) length = random.below(longest + 1);
  return lengths;
}

/// Takes packed rows apart by their segment ids, and checks their positions and padding.
std::vector<Integers> segments_of(const Rows& rows) {
  std::vector<Integers> segments;
  for (const Element& row : rows) {
    const auto tokens = row["x"].values<std::int64_t>();
    const auto ids = row["x_segment_ids"].values<std::int32_t>();
    std::vector<std::int32_t> right_ids(ids.size());
    std::vector<std::int32_t> right_positions(ids.size());
    const std::size_t before = segments.size();
    std::size_t i = 0;
    for (; i < ids.size() && ids[i] != 0; ++i) {
      if (i == 0 || ids[i] != ids[i - 1]) segments.emplace_back();
      right_ids[i] = static_cast<std::int32_t>(segments.size() - before);
      right_positions[i] = static_cast<std::int32_t>(segments.back().size());
      segments.back().push_back(tokens[i]);
    }
    REQUIRE(i > 0);
    REQUIRE(row["x_segment_ids"] == Tensor(right_ids));
    REQUIRE(row["x_positions"] == Tensor(right_positions));
    REQUIRE(std::ranges::count(tokens.subspan(i), 0) == tokens.size() - i);
  }
  return segments;
}

void check_each_once_and_whole(const Rows& rows, const Integers& lengths) {
  std::vector<Integers> expected;
  for (std::int64_t i = 0; i < std::ssize(lengths); ++i) {
    if (lengths[i] > 0) expected.push_back(document_of(i, lengths[i]));
  }
  std::vector<Integers> found = segments_of(rows);
  std::ranges::sort(found);
  CHECK(found == expected);
}

TEST_CASE("best fit pairs up rows that fill a packed row") {
  const Dataset packed = documents_of({2, 3, 4, 1, 3}).pack("x", 5);
  CHECK(printed(packed.schema()) ==
        "{x: int64[5], x_segment_ids: int32[5], x_positions: int32[5]}");
  const Rows rows = read_rows(packed);
  CHECK(integers(rows, "x") == Integers{10000, 10001, 20000, 20001, 20002, 30000, 30001, 30002,
                                        30003, 40000, 50000, 50001, 50002, 0, 0});
  CHECK(rows[0]["x_segment_ids"] == Tensor(std::vector<std::int32_t>{1, 1, 2, 2, 2}));
  CHECK(rows[2]["x_positions"] == Tensor(std::vector<std::int32_t>{0, 1, 2, 0, 0}));
}

TEST_CASE("best fit does not sort documents where that would take more rows") {
  CHECK(read_rows(documents_of({4, 3, 3, 3, 3, 4}).pack("x", 10)).size() == 2);
  CHECK(read_rows(documents_of({3, 3, 3, 7, 7, 7}).pack("x", 10)).size() == 3);
}

TEST_CASE("best fit gives back each document once and whole, from any position") {
  const Integers lengths = random_lengths(24, 8);
  for (const std::int64_t buffer_size : {1, 3, 256}) {
    const auto pack = [&](const Dataset& input) {
      return input.pack("x", 8, {.buffer_size = buffer_size});
    };
    check_each_once_and_whole(check_op(documents_of(lengths), pack), lengths);
  }
}

TEST_CASE("best fit fills its rows, mixes their lengths, and keeps its position small") {
  const Integers lengths = random_lengths(12'000, 40);
  const Dataset packed = documents_of(lengths).pack("x", 128);
  const Rows rows = read_rows(packed);
  check_each_once_and_whole(rows, lengths);
  CHECK(std::reduce(lengths.begin(), lengths.end()) >
        0.99 * 128 * static_cast<double>(rows.size()));
  const auto early = std::ssize(segments_of(Rows(rows.begin(), rows.begin() + 128)));
  const auto late = std::ssize(segments_of(Rows(rows.begin() + 128, rows.begin() + 256)));
  CHECK(std::abs(early - late) < early / 3);
  CHECK(position_after(packed, 700).size() < position_after(packed, 0).size() + 32);
}

TEST_CASE("concatenation keeps the order, cuts across rows and pads only the last") {
  const Integers lengths{3, 0, 20, 1, 4, 7, 0, 0, 14, 2, 0};
  const Rows rows = check_op(documents_of(lengths), [](const Dataset& input) {
    return input.pack("x", 7, {.method = PackMethod::concatenate});
  });
  Integers expected = integers(read_rows(documents_of(lengths)), "x");
  expected.resize(56);
  CHECK(integers(rows, "x") == expected);
  Integers sizes;
  for (const Integers& segment : segments_of(rows)) sizes.push_back(std::ssize(segment));
  CHECK(sizes == Integers{3, 4, 7, 7, 2, 1, 4, 7, 7, 7, 2});
}

TEST_CASE("several fields are packed alike, each with its own padding") {
  const Dataset rows = documents_of({2, 1}).map([](Element& row) {
    const auto length = static_cast<std::int64_t>(row["x"].size());
    row.set("id", length);
    row.set("word", Tensor(std::vector<std::string>(length, "w")));
    row.set("pair", Tensor(std::vector<float>(2 * length, 0.5F), {length, 2}));
  });
  const Rows packed = check_op(rows, [](const Dataset& input) {
    return input.pack({"pair", "word", "x"}, 4, {.padding_values = {{"x", -100}, {"word", "-"}}});
  });
  REQUIRE(packed.size() == 1);
  CHECK(packed[0].size() == 9);
  CHECK(packed[0]["x"] == Tensor(Integers{10000, 10001, 20000, -100}));
  CHECK(packed[0]["word"] == Tensor(std::vector<std::string>{"w", "w", "w", "-"}));
  CHECK(packed[0]["pair"] == Tensor(std::vector<float>{.5, .5, .5, .5, .5, .5, 0, 0}, {4, 2}));
  CHECK(packed[0]["word_segment_ids"] == Tensor(std::vector<std::int32_t>{1, 1, 2, 0}));
  CHECK(packed[0]["pair_positions"] == Tensor(std::vector<std::int32_t>{0, 1, 0, 0}));
}

TEST_CASE("a document that cannot be packed is named, and costs no other") {
  const ScratchFolder folder;
  const Integers lengths{2, 3, 9, 1, 4, 2, 2, 9};
  Payloads payloads;
  for (std::int64_t i = 0; i < std::ssize(lengths); ++i) {
    const Integers y(i == 4 ? 3 : lengths[i]);
    payloads.push_back(Example().set("x", document_of(i, lengths[i])).set("y", y).serialize());
  }
  const Dataset rows =
      tfrecord(write_records(folder / "a", payloads))
          .parse_example({{"x", varlen<std::int64_t>()}, {"y", varlen<std::int64_t>()}});
  CHECK_CONTAINS(error_of(rows.pack("x", 5)), "a: record 2 at byte");
  CHECK_CONTAINS(error_of(rows.pack("x", 5)),
                 R"("x" has the length 9, which does not fit in 5. Put truncate("x", 5) first)");
  const Dataset cut = rows.pack({"x", "y"}, 5, {.method = PackMethod::concatenate});
  CHECK_CONTAINS(error_of(cut), "a: record 4 at byte");
  CHECK_CONTAINS(error_of(cut), R"(the fields need one length, but "x" has 4 and "y" has 3.)");
  CHECK(check_dataset(ignoring_errors(cut)).size() == 6);
  const Dataset fitted = rows.pack({"x", "y"}, 5, {.buffer_size = 1});
  check_each_once_and_whole(check_dataset(ignoring_errors(fitted)), {2, 3, 0, 1, 0, 2, 2, 0});
}

TEST_CASE("pack refuses what it can see is wrong") {
  const Dataset padded =
      from_tensors({{"x", Tensor(Integers{1})}}).shard_by_rank({1, 2}, Remainder::pad);
  CHECK_CONTAINS(error_of([&] { padded.pack("x", 4); }), "packed as if they were real");
  const Dataset rows = documents_of({1, 2});
  CHECK_CONTAINS(error_of([&] { rows.pack("x", 0); }), "length");
  CHECK_CONTAINS(error_of([&] { rows.pack("y", 4); }), R"("y")");
  CHECK_CONTAINS(error_of([&] { rows.pack({"x", "x"}, 4); }), R"("x")");
  CHECK_CONTAINS(error_of([&] { rows.pack(std::vector<std::string>(), 4); }), "at least one");
  CHECK_CONTAINS(error_of([&] { rows.pack("x", 4, {.padding_values = 0.5}); }), "padded with");
  CHECK_CONTAINS(error_of([&] { range(3).pack("0", 4); }), "is a scalar");
  CHECK_CONTAINS(error_of([&] { rows.shuffle(2).pack("x", 4).split(0.5); }), "Split earlier");
  CHECK_CONTAINS(
      refusal(rows.pack("x", 4, {.buffer_size = 9}), position_after(rows.pack("x", 4), 0)),
      "buffer_size");
  const Dataset two_types = rows.map([](Element& row) {
    if (row["x"].size() == 2) row["x"] = Tensor(DType::float32, {2});
  });
  CHECK_CONTAINS(error_of(ignoring_errors(two_types.pack("x", 4))), "Only the first dimension");
}

TEST_CASE("ranks that pack their own share of an endless input get equally many batches") {
  const Integers lengths = random_lengths(300, 16);
  const ScratchFolder folder;
  Payloads payloads;
  for (std::int64_t i = 0; i < std::ssize(lengths); ++i) {
    payloads.push_back(Example().set("x", document_of(i, lengths[i])).serialize());
  }
  const Dataset shuffled = tfrecord(write_records(folder / "a", payloads)).global_shuffle();
  const auto parse = [](const Dataset& records) {
    return records.parse_example({{"x", varlen<std::int64_t>()}});
  };
  std::set<Integers> seen;
  for (std::int64_t rank = 0; rank < 3; ++rank) {
    const Dataset batches = parse(shuffled.repeat().shard_by_rank({rank, 3}, Remainder::keep))
                                .pack("x", 16, {.buffer_size = 4})
                                .batch(4)
                                .take(7);
    CHECK(batches.cardinality() == 7);
    CHECK(check_dataset(batches).size() == 7);
    for (const Integers& document : segments_of(read_rows(batches.unbatch()))) {
      CHECK(seen.insert(document).second);
    }
  }
  CHECK(seen.size() > 100);
}

double share_of_first(const Rows& rows, std::int64_t documents_in_first) {
  Integers tokens = integers(rows, "x");
  std::erase(tokens, 0);
  const auto is_first = [&](std::int64_t token) {
    return token / document_unit <= documents_in_first;
  };
  return static_cast<double>(std::ranges::count_if(tokens, is_first)) /
         static_cast<double>(tokens.size());
}

Dataset token_mixture(double weight) {
  const auto endless = [](std::int64_t longest, std::int64_t first) {
    Integers lengths = random_lengths(50, longest - 1);
    for (std::int64_t& length : lengths) ++length;
    return documents_of(lengths, first).repeat();
  };
  return sample_from_datasets({endless(6, 0), endless(40, 50)},
                              {.weights = {weight, 1 - weight}, .weight_by = "x"});
}

TEST_CASE("a mixture weighted by tokens gives each dataset its share of them") {
  const Dataset mixed = token_mixture(0.7);
  const double share = share_of_first(read_rows(mixed.take(5000)), 50);
  CHECK(share == doctest::Approx(0.7).epsilon(0.01));
  CHECK(read_rows(mixed.take(99), 1) != read_rows(mixed.take(99), 2));

  const Integers lengths = random_lengths(30, 9);
  const Integers first(lengths.begin(), lengths.begin() + 20);
  const Dataset second = documents_of(Integers(lengths.begin() + 20, lengths.end()), 20);
  const auto mix_and_pack = [&](const Dataset& input) {
    return sample_from_datasets({input, second, second}, {.weights = {1, 2, 0}, .weight_by = "x"})
        .pack("x", 9, {.buffer_size = 2});
  };
  check_each_once_and_whole(check_op(documents_of(first), mix_and_pack), lengths);
  CHECK_CONTAINS(error_of([] { sample_from_datasets({range(3)}, {.weight_by = "0"}); }), "scalar");
}

TEST_CASE("rows of one length do not take turns, which would give each rank one dataset") {
  const Dataset mixed = sample_from_datasets(
      {documents_of({4}).repeat(), documents_of({4}, 1).repeat()}, {.weight_by = "x"});
  const Rows ours = read_rows(mixed.shard_by_rank({0, 2}, Remainder::drop).take(1000));
  CHECK(share_of_first(ours, 1) == doctest::Approx(0.5).epsilon(0.05));
}

TEST_CASE("new weights of tokens hold from the resume on, and make up for nothing") {
  const auto packed = [](double weight) {
    return token_mixture(weight).pack("x", 64, {.buffer_size = 8});
  };
  const std::string before = position_after(packed(0.9), 203);
  Pipeline run = packed(0.3).iterate({.resume = before, .allow_changes = true});
  const std::string at_change = run.save();
  const Rows rows = read_rows(run, 200);
  CHECK(share_of_first(Rows(rows.begin() + 10, rows.end()), 50) ==
        doctest::Approx(0.3).epsilon(0.02));
  for (const int done : {0, 3, 9, 20}) {
    run = packed(0.3).iterate({.resume = at_change});
    read_rows(run, done);
    run = packed(0.3).iterate({.resume = run.save()});
    CHECK(read_rows(run, 200 - done) == Rows(rows.begin() + done, rows.end()));
  }
}

}  // namespace
}  // namespace headrace::testing

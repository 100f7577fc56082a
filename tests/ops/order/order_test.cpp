// Ops that choose and arrange rows: take, skip, shard, repeat, shuffle, filter, split and their
// kin.

#include <algorithm>
#include <numeric>
#include <set>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

std::vector<std::int64_t> sorted(std::vector<std::int64_t> values) {
  std::ranges::sort(values);
  return values;
}

TEST_CASE("take and skip cut at a count") {
  CHECK(integers(check_op(range(9), [](const Dataset& rows) { return rows.take(3); })) ==
        Integers{0, 1, 2});
  CHECK(integers(check_op(range(9), [](const Dataset& rows) { return rows.skip(6); })) ==
        Integers{6, 7, 8});
  CHECK(check_dataset(range(3).repeat().skip(-1)).empty());
  CHECK_CONTAINS(error_of([] { range(3).take(-2); }), "take: count must be at least -1, not -2");
}

TEST_CASE("range reaches the ends of int64") {
  CHECK(integers(check_dataset(range(INT64_MIN, INT64_MAX, INT64_MAX))) ==
        Integers{INT64_MIN, -1, INT64_MAX - 1});
  CHECK(integers(check_dataset(range(INT64_MAX, INT64_MIN, INT64_MIN))) == Integers{INT64_MAX, -1});
  CHECK_CONTAINS(error_of([] { range(INT64_MIN, INT64_MAX); }), "more values than");
}

TEST_CASE("shard takes every nth row") {
  CHECK(integers(check_op(range(11), [](const Dataset& rows) { return rows.shard(4, 2); })) ==
        Integers{2, 6, 10});
}

TEST_CASE("ranks cannot shuffle with different seeds and then shard") {
  const Dataset rows = range(40);
  const Dataset inner_shuffle = range(1).flat_map([&](const Element&) { return rows.shuffle(9); });
  for (const Dataset& mixed : {rows.shuffle(9).batch(1), rows.global_shuffle(),
                               sample_from_datasets({rows, rows}), inner_shuffle}) {
    CHECK_CONTAINS(error_of([&] { mixed.shard(2, 0).begin(); }),
                   "Give them all the same seed, or shard first");
  }
  const auto count = [](const Dataset& dataset) { return std::ranges::distance(dataset); };
  CHECK(count(rows.shard(2, 0).shuffle(9)) == 20);
  CHECK(count(rows.shuffle(9, {.seed = 1}).shard(2, 0)) == 20);

  Integers both = integers(read_rows(rows.shuffle(9).shard(2, 0), 5));
  std::ranges::copy(integers(read_rows(rows.shuffle(9).shard(2, 1), 5)), std::back_inserter(both));
  CHECK(sorted(both) == integers(read_rows(rows)));
}

TEST_CASE("repeat makes passes") {
  CHECK(integers(check_op(range(3), [](const Dataset& rows) { return rows.repeat(2); })) ==
        Integers{0, 1, 2, 0, 1, 2});
  CHECK(check_dataset(range(3).repeat(), {.max_rows = 10}).size() == 10);
  CHECK(check_dataset(range(3).repeat(0)).empty());
  CHECK(check_dataset(range(0).repeat(5)).empty());
}

TEST_CASE("what could spin for ever ends in an error") {
  const auto none = [](const Element&) { return false; };
  const auto empty = [](const Element&) { return range(0); };
  CHECK_CONTAINS(error_of(range(0).repeat()), "repeat: the input has no rows");
  CHECK_CONTAINS(error_of(range(5).shuffle(2).filter(none).repeat()),
                 "repeat: the input has no rows");
  CHECK_CONTAINS(error_of(range(1000).repeat().filter(none).prefetch()),
                 "filter: the last 1,000,000 rows were all rejected");
  CHECK_CONTAINS(error_of(range(5).repeat().flat_map(empty)),
                 "flat_map: the last 10,000 inputs all gave no rows");
  CHECK_CONTAINS(error_of(range(5).repeat().interleave(empty, 3)), "interleave: the last 10,000");
  CHECK_CONTAINS(error_of(from_tensors({{"x", Tensor(DType::int64, {0})}}).repeat().unbatch()),
                 "unbatch: the last 10,000");
  CHECK_CONTAINS(error_of(range(5).repeat().group_by_window(
                     [](const Element&) { return 0; },
                     [](std::int64_t, const Dataset& rows) { return rows.take(0); }, 1)),
                 "group_by_window: the last 10,000");
  CHECK_CONTAINS(error_of([] { range(5).repeat().cache(); }), "Put cache() before repeat()");
}

TEST_CASE("a pass that chance leaves empty does not end an endless repeat") {
  const Dataset sometimes =
      range(1)
          .map([](Element& row, Random& random) { row["0"] = random.below(4); })
          .filter([](const Element& row) { return row["0"].item<std::int64_t>() == 0; });
  CHECK(check_dataset(sometimes.repeat(), {.max_rows = 8}).size() == 8);
}

TEST_CASE("shuffle gives each row once, whatever its buffer") {
  for (const std::int64_t size : {1, 2, 7, 40, 1'000'000'000}) {
    const Integers order =
        integers(check_op(range(40), [size](const Dataset& rows) { return rows.shuffle(size); }));
    CHECK(sorted(order) == integers(read_rows(range(40))));
    CHECK(std::ranges::is_sorted(order) == (size == 1));
  }
}

TEST_CASE("a long shuffle resumes from a cursor in mid-stream") {
  CHECK(check_dataset(range(300).shuffle(5).shuffle(20).batch(7)).size() == 43);
}

TEST_CASE("each epoch has its own order, unless that is turned off") {
  const auto epochs_agree = [](const Dataset& shuffled) {
    const Rows epochs = check_dataset(shuffled.repeat(2).batch(30));
    return epochs[0] == epochs[1];
  };
  CHECK_FALSE(epochs_agree(range(30).shuffle(30)));
  CHECK_FALSE(epochs_agree(range(30).shuffle(30, {.seed = 1})));
  CHECK_FALSE(epochs_agree(range(30).global_shuffle()));
  CHECK(epochs_agree(range(30).shuffle(30, {.reshuffle_each_iteration = false})));
  CHECK(epochs_agree(range(30).global_shuffle({.reshuffle_each_iteration = false})));
}

TEST_CASE("the seed alone decides the order") {
  const Dataset shuffled = range(50).shuffle(20);
  CHECK(read_rows(shuffled, 1) != read_rows(shuffled, 2));
  CHECK(read_rows(range(50).shuffle(20, {.seed = 3}), 1) ==
        read_rows(range(50).shuffle(20, {.seed = 3}), 2));
  CHECK(shuffled.iterate().seed() != shuffled.iterate().seed());

  const Dataset with_other_ops =
      range(50).prefetch().map([](Element&) {}).take(-1).shuffle(20).prefetch(3);
  CHECK(read_rows(with_other_ops) == read_rows(shuffled));
}

TEST_CASE("two uses of one random dataset draw independently") {
  const Dataset shuffled = range(30).shuffle(30);
  const Rows pairs = read_rows(zip({shuffled, shuffled}));
  CHECK(integers(pairs, "0") != integers(pairs, "1"));
  for (const Dataset& twice : {shuffled.concatenate(shuffled),
                               range(2).flat_map([&](const Element&) { return shuffled; })}) {
    const Rows halves = read_rows(twice.batch(30));
    CHECK(halves[0] != halves[1]);
  }
}

TEST_CASE("peeking at a dataset changes nothing about later runs") {
  const auto make = [] { return range(60).shuffle(25).cache().shuffle(9).repeat(2); };
  const Dataset peeked = make();
  CHECK(peeked.begin()->size() == 1);
  CHECK(read_rows(peeked, 99).size() == 120);
  CHECK_CONTAINS(printed(peeked), ".cache()");
  CHECK(read_rows(peeked) == read_rows(make()));
}

TEST_CASE("global_shuffle permutes datasets of any size") {
  for (const std::int64_t size : {0, 1, 2, 33}) {
    CHECK(sorted(integers(check_dataset(range(size).global_shuffle()))) ==
          integers(read_rows(range(size))));
  }
  for (const std::int64_t size : {255, 256, 257, 5000}) {
    CHECK(sorted(integers(read_rows(range(size).global_shuffle()))) ==
          integers(read_rows(range(size))));
  }
  CHECK(check_dataset(range(INT64_MAX).global_shuffle(), {.max_rows = 5}).size() == 5);
  CHECK_CONTAINS(error_of([] { range(5).shuffle(2).global_shuffle(); }),
                 "random access, which shuffle(2) does not give");
}

TEST_CASE("filter keeps what it is told to") {
  const auto odd = [](const Element& row) { return row["0"].item<std::int64_t>() % 2 == 1; };
  CHECK(integers(check_op(range(8), [&](const Dataset& rows) { return rows.filter(odd); })) ==
        Integers{1, 3, 5, 7});
}

TEST_CASE("split is the same across seeds, epochs and added rows") {
  const auto members = [](const Dataset& rows, std::uint64_t seed) {
    const Integers values = integers(read_rows(rows, seed));
    return std::set(values.begin(), values.end());
  };
  const auto [train, valid] = range(2000).shuffle(500).split(0.1);
  const std::set<std::int64_t> held_out = members(valid, 1);
  CHECK(held_out.size() == doctest::Approx(200).epsilon(0.2));
  CHECK(members(valid.repeat(3), 2) == held_out);
  CHECK(members(range(3000).split(0.1).second.take(std::ssize(held_out)), 3) == held_out);

  std::set<std::int64_t> all = members(train.repeat(3), 4);
  CHECK(all.size() == 2000 - held_out.size());
  all.insert(held_out.begin(), held_out.end());
  CHECK(all.size() == 2000);

  CHECK_FALSE(
      check_op(range(30), [](const Dataset& rows) { return rows.split(0.5).second; }).empty());
}

TEST_CASE("split by a key keeps its rows together") {
  const Dataset rows = range(200).shuffle(50).map(
      [](Element& row) { row.set("book", row["0"].item<std::int64_t>() / 10); });
  const Integers books = integers(read_rows(rows.split(0.3, {.key = "book"}).second), "book");
  REQUIRE_FALSE(books.empty());
  for (const std::int64_t book : books) CHECK(std::ranges::count(books, book) == 10);
  CHECK_CONTAINS(error_of([] { range(3).split(10); }), "from 0 to 1, not 10");
}

}  // namespace
}  // namespace headrace::testing

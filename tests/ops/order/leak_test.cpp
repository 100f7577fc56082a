// Training and validation rows never overlap, and paired rows stay paired.

#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::set<std::int64_t> members_of(const Dataset& rows, const IterateOptions& options = {}) {
  Pipeline run = rows.iterate(options);
  const Integers values = integers(read_rows(run));
  return {values.begin(), values.end()};
}

Dataset with_noise(const Dataset& rows) {
  return rows.map([](Element& row, Random& random) { row.set("noise", random.uniform()); });
}

TEST_CASE("each split of a split is independent, and the first keeps its rows") {
  const auto [rest, test] = range(8000).split(0.25);
  const auto [train, valid] = rest.split(0.25);
  CHECK(members_of(test).size() == doctest::Approx(2000).epsilon(0.1));
  CHECK(members_of(valid).size() == doctest::Approx(1500).epsilon(0.1));
  CHECK(members_of(valid.shuffle(9).split(0.25).second).size() ==
        doctest::Approx(375).epsilon(0.2));
  CHECK(members_of(train).size() + members_of(valid).size() + members_of(test).size() == 8000);
  CHECK(integers(read_rows(test.take(4))) == Integers{6, 8, 12, 19});
}

TEST_CASE("split is refused where a side could depend on chance or on a place") {
  const Dataset shuffled = range(50).shuffle(9);
  for (const Dataset& rows :
       {with_noise(range(50)), shuffled.enumerate(), range(50).repeat(2).enumerate(),
        shuffled.batch(2), shuffled.window(2), zip({shuffled, range(50)}),
        range(51).repeat(2).batch(2), shuffled.enumerate().rename("index", "n").select({"n"})}) {
    CHECK_CONTAINS(error_of([&] { rows.split(0.5); }), "rows would change sides");
  }
  CHECK_CONTAINS(error_of([&] { with_noise(range(9)).split(0.5, {.key = "0"}); }), "the key \"0\"");
  CHECK_CONTAINS(error_of([&] { shuffled.enumerate().split(0.5, {.key = "index"}); }), "the key");
}

TEST_CASE("split takes what chance has not touched") {
  const std::set<std::int64_t> held_out = members_of(range(50).split(0.5).second);
  const Dataset numbered = range(50).shuffle(9).enumerate();
  CHECK(members_of(numbered.split(0.5, {.key = "0"}).second) == held_out);
  CHECK(members_of(numbered.select({"0"}).split(0.5).second) == held_out);

  const Dataset flipped =
      zip({range(50), from_tensors({{"image", Tensor(DType::uint8, {2, 2, 1})}}).repeat()})
          .random_flip_up_down("image");
  CHECK(members_of(flipped.split(0.5, {.key = "0"}).second) == held_out);
  CHECK_CONTAINS(error_of([&] { flipped.split(0.5); }), "give a key field");
}

TEST_CASE("the datasets that a function makes are held to the same rules") {
  const auto each = [](const Dataset& rows) {
    return range(2).flat_map([rows](const Element& /*row*/) { return rows; });
  };
  CHECK_CONTAINS(error_of(each(with_noise(range(9))).split(0.5).first), "change sides");
  CHECK_CONTAINS(error_of(each(range(9).shuffle(3)).batch(2).split(0.5).first), "change sides");
  CHECK_CONTAINS(error_of(each(range(9).split(0.5).first).split(0.5).first), "split already");
  CHECK_CONTAINS(error_of(each(range(9).shuffle(3)).skip(2)), "Use split()");
  CHECK(members_of(each(range(9).shuffle(3)).split(0).first).size() == 9);
  CHECK(read_rows(each(range(9).shuffle(3)).repeat(2).skip(2)).size() == 34);
}

TEST_CASE("skip is refused after an order that may change") {
  const ScratchFolder folder;
  const Dataset files = tfrecord(write_records(folder / "a", {"x"}), {.shuffle_files = true});
  const Dataset rows = range(50);
  for (const Dataset& random :
       {rows.shuffle(9), rows.shuffle(9, {.seed = 1}), rows.global_shuffle().batch(2), files,
        rows.shuffle(9, {.reshuffle_each_iteration = false}), rows.repeat(2).shuffle(9),
        sample_from_datasets({rows, rows}), rows.shuffle(9).cache(),
        with_noise(rows).filter([](const Element& row) { return row[1].item<float>() < 0.5; })}) {
    CHECK_CONTAINS(error_of([&] { read_rows(random.skip(5)); }), "Use split()");
  }
  CHECK(read_rows(rows.shuffle(9).repeat(2).skip(5)).size() == 95);
}

TEST_CASE("take and skip of a fixed order never overlap, in any run, epoch or branch") {
  for (const Dataset& rows :
       {with_noise(range(60)).shuffle(60, {.seed = 3, .reshuffle_each_iteration = false}),
        with_noise(range(60).global_shuffle({.seed = 3}).cache())}) {
    std::set<std::int64_t> all =
        members_of(rows.take(0).concatenate(rows.skip(10)).repeat(3), {.epoch = 4});
    CHECK(all.size() == 50);
    all.merge(members_of(rows.take(10)));
    CHECK(all.size() == 60);
  }
}

TEST_CASE("one seed gives one order, whatever comes before it and wherever it stands") {
  const Dataset x = with_noise(range(40)).select({"0"}).shuffle(40, {.seed = 5});
  const Dataset y = range(40).shuffle(40, {.seed = 5});
  const Rows pairs = read_rows(zip({x, zip({y, range(40)})}).repeat(2));
  CHECK(integers(pairs, "0") == integers(pairs, "1"));
  CHECK(integers(pairs, "0") == integers(read_rows(y.repeat(2), 99)));
  CHECK(integers(pairs, "0") != integers(read_rows(y.cache().repeat(2))));
}

TEST_CASE("orders without a seed are independent, unless they are the very same cache") {
  const auto cached = [] { return range(40).global_shuffle().cache(); };
  const Rows apart = check_dataset(zip({cached(), cached()}));
  CHECK(integers(apart, "0") != integers(apart, "1"));
  const Dataset one = cached();
  const Rows together = read_rows(zip({one, one}));
  CHECK(integers(together, "0") == integers(together, "1"));
  CHECK_CONTAINS(refusal(zip({one, one}), position_after(zip({cached(), cached()}), 1)), "cache()");

  const Rows made =
      read_rows(range(2).flat_map([&](const Element&) { return cached().batch(40); }));
  CHECK(made.at(0) != made.at(1));
}

TEST_CASE("zip stops at an error that has lost its place") {
  const Dataset faulty = failing_on(range(20), {7});
  for (const Dataset& side :
       {faulty.batch(2).unbatch(), faulty.shuffle(4, {.seed = 1}), faulty.shard(1, 0),
        ignoring_errors(faulty), failing_before(range(20), 7)}) {
    CHECK_CONTAINS(error_of(ignoring_errors(zip({side, range(20)}))), "wrong partners");
  }
  // These are no pairs, so there is nothing to keep.
  CHECK(read_rows(zip({ignoring_errors(faulty).shuffle(4), range(20)})).size() == 19);
}

TEST_CASE("zip drops as many partners as damage has cost, or stops if that is unknown") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "x", numbered_examples(300), {.index = true});
  write_file(path, read_file(path).replace(2000, 900, 900, '\0'));
  const auto pairs = [&] { return ignoring_errors(zip({parse_ids(tfrecord(path)), range(300)})); };
  const Rows rows = check_dataset(pairs().batch(40));
  CHECK(integers(rows, "id") == integers(rows, "0"));
  CHECK(integers(rows).size() < 290);
  CHECK(integers(rows).back() == 299);

  std::filesystem::remove(path + ".idx");
  CHECK_CONTAINS(error_of(pairs()), "an unknown number of rows");
}

TEST_CASE("a bad batch takes one batch of partners") {
  const Dataset batches = range(12).batch(3).map([](Element& batch) {
    if (batch[0].values<std::int64_t>()[0] == 3) throw Error("bad batch");
  });
  const Rows rows = read_rows(ignoring_errors(zip({batches, range(12).batch(3)})));
  CHECK(integers(rows, "1") == Integers{0, 1, 2, 6, 7, 8, 9, 10, 11});
}

TEST_CASE("take and skip share no row and lose none, whichever is read by index") {
  const Dataset rows = failing_on(range(30), {2, 5, 17}).enumerate();
  const auto good = [](const Dataset& side) {
    const Rows found = read_rows(ignoring_errors(side));
    CHECK(integers(found, "index") == integers(found));
    const Integers ids = integers(found);
    return std::set(ids.begin(), ids.end());
  };
  CHECK(good(rows.take(6)) == std::set<std::int64_t>{0, 1, 3, 4});
  CHECK(good(rows.take(6).global_shuffle()) == good(rows.take(6)));
  CHECK(good(rows.skip(6).global_shuffle()) == good(rows.skip(6)));
  CHECK(good(rows.skip(6)).size() == 23);
  CHECK(good(rows.shard(3, 2).take(4)) == std::set<std::int64_t>{8, 11});
  CHECK(good(rows.shard(3, 2).skip(4).global_shuffle()) == good(rows.shard(3, 2).skip(4)));
  CHECK(read_rows(rows.shard(3, 1)).size() == 10);
  CHECK_CONTAINS(error_of([&] { rows.batch(2).skip(3).global_shuffle(); }), "skip(3)");
}

TEST_CASE("shards of rows that chance has chosen need a seed") {
  const auto is_low = [](const Element& row) { return row["coin"].item<float>() < 0.5F; };
  const auto toss = [](Element& row, Random& random) { row = {{"coin", random.uniform()}}; };
  const Dataset shard = range(9).map(toss).filter(is_low).shard(2, 0);
  CHECK_CONTAINS(error_of([&] { shard.iterate(); }), "the same seed");
  CHECK_NOTHROW(shard.iterate({.seed = 1}));
}

TEST_CASE("zip keeps its pairs by index too, and those of one cached shuffle") {
  const Dataset with_a_gap = ignoring_errors(failing_on(range(9), {2})).cache();
  CHECK_CONTAINS(error_of(zip({with_a_gap, range(9)}).global_shuffle()), "wrong partners");

  const Dataset kept = ignoring_errors(failing_on(range(9), {2})).shuffle(9).cache();
  CHECK_CONTAINS(error_of(zip({kept, ignoring_errors(failing_on(kept, {4}))})), "wrong partners");
  const Rows pairs = read_rows(ignoring_errors(zip({kept, failing_on(kept, {4})})));
  CHECK(pairs.size() == 7);
  CHECK(integers(pairs, "0") == integers(pairs, "1"));
}

TEST_CASE("zip refuses one seed's shuffles that are in different epochs") {
  const Dataset mixed = range(9).shuffle(9, {.seed = 1});
  const Rows pairs = read_rows(zip({mixed.cache(), mixed}));
  CHECK(integers(pairs, "0") == integers(pairs, "1"));
  CHECK_CONTAINS(error_of(zip({mixed.cache(), mixed}).repeat(2)), "zip first");
  CHECK_CONTAINS(error_of(zip({mixed, mixed.repeat()})), "zip first");
}

}  // namespace
}  // namespace headrace::testing

// Epochs, and resuming into a run that is longer or otherwise changed.

#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Rows rest_of(const Dataset& dataset, const std::string& position, bool allow_changes = false) {
  Pipeline run = dataset.iterate({.resume = position, .allow_changes = allow_changes});
  return read_rows(run, 2000);
}

Integers in_epoch(const Dataset& dataset, std::optional<std::int64_t> epoch) {
  Pipeline run = dataset.iterate({.seed = 1, .epoch = epoch});
  return integers(read_rows(run));
}

TEST_CASE("each epoch has its own order and draws, unless they were fixed") {
  const Dataset drawn =
      range(30).map([](Element& row, Random& random) { row[0] = random.below(999); });
  for (const Dataset& rows :
       {drawn, range(30).shuffle(30, {.seed = 5}), range(30).global_shuffle().repeat(2)}) {
    CHECK(in_epoch(rows, 0) == in_epoch(rows, {}));
    CHECK(in_epoch(rows, 3) == in_epoch(rows, 3));
    CHECK(std::set{in_epoch(rows, 0), in_epoch(rows, 1), in_epoch(rows, 2)}.size() == 3);
  }
  const Dataset fixed = range(30).shuffle(30, {.seed = 5, .reshuffle_each_iteration = false});
  CHECK(in_epoch(fixed, 1) == in_epoch(fixed, 2));
}

TEST_CASE("a position remembers its epoch") {
  const Dataset rows = range(30).shuffle(30);
  Pipeline run = rows.iterate({.epoch = 3});
  read_rows(run, 4);
  const std::string position = run.save();
  CHECK(rest_of(rows, position) == read_rows(run));
  CHECK_CONTAINS(error_of([&] { rows.iterate({.resume = position, .epoch = 4}); }),
                 "epoch 3, not 4");
}

TEST_CASE("a longer run goes on exactly, or is refused if what was delivered would differ") {
  const auto noise = [](Element& row, Random& random) { row.set("x", random.below(99)); };
  const std::vector<std::pair<std::function<Dataset(std::int64_t)>, std::size_t>> recipes{
      {[&](auto n) { return range(12).shuffle(5).repeat(n).map(noise).batch(4).prefetch(); }, 7},
      {[&](auto n) { return range(11).repeat(n).map(noise).batch(4).prefetch(); }, 6},
      {[](auto n) { return range(11).repeat(n).batch(4, {.drop_remainder = true}); }, 6},
      {[](auto n) { return range(10).repeat(n).prefetch().shuffle(6); }, 15},
      {[](auto n) { return range(50).take(5 * n).repeat(2); }, 11},
      {[](auto n) { return range(50).take(5 * n).concatenate(range(3)); }, 11},
      {[](auto n) { return range(5).repeat().take(5 * n).window(3, {.shift = 1}); }, 9},
      {[](auto n) {
         return range(5).global_shuffle().repeat(n).shard_by_rank({0, 3}, Remainder::keep);
       },
       4},
      {[](auto n) { return range(50).take(5 * n).global_shuffle(); }, 0},
  };
  for (const auto& [recipe, positions_that_resume] : recipes) {
    INFO(printed(recipe(2)));
    const Rows shorter = read_rows(recipe(2));
    const Rows longer = read_rows(recipe(3));
    for (std::size_t done = 0; done <= shorter.size(); ++done) {
      INFO("after ", done);
      const std::string position = position_after(recipe(2), done);
      if (done < positions_that_resume) {
        CHECK(Rows(shorter.begin(), shorter.begin() + done) ==
              Rows(longer.begin(), longer.begin() + done));
        CHECK(rest_of(recipe(3), position) == Rows(longer.begin() + done, longer.end()));
      } else {
        CHECK_CONTAINS(refusal(recipe(3), position), "where the position was saved with");
      }
    }
  }
}

TEST_CASE("a run that has finished can be made longer, again and again") {
  const auto epochs = [](std::int64_t count) {
    return range(10).global_shuffle().repeat(count).batch(4).prefetch();
  };
  Pipeline run = epochs(1).iterate({.seed = 7});
  Integers all = integers(read_rows(run));
  CHECK_CONTAINS(refusal(epochs(2), run.save()), "The last batch was short");
  for (const std::int64_t count : {3, 4}) {
    run = epochs(count).iterate({.resume = run.save(), .allow_changes = count == 3});
    if (count == 4) break;
    std::ranges::copy(integers(read_rows(run)), std::back_inserter(all));
  }
  std::ranges::copy(integers(read_rows(run)), std::back_inserter(all));
  CHECK(all == integers(read_rows(epochs(4))));
  CHECK(rest_of(epochs(-1), position_after(epochs(2), 5)).size() == 2000);
  CHECK_CONTAINS(refusal(epochs(2), position_after(epochs(3), 1)), "can only grow");
}

TEST_CASE("another batch size goes on from the next row, if that is asked for") {
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "a", numbered_examples(200))).shuffle(30);
  const auto batches = [&](std::int64_t size) {
    return parse_ids(records).batch(size).cast("id", DType::int64).prefetch();
  };
  const Integers all = integers(read_rows(batches(7)), "id");
  for (const std::size_t done : {0, 3, 20, 28}) {
    const Rows rest = rest_of(batches(3), position_after(batches(7), done), true);
    CHECK(rest.at(0)[0].size() == 3);
    CHECK(integers(rest, "id") == Integers(all.begin() + 7 * done, all.end()));
  }
  CHECK_CONTAINS(refusal(batches(3), position_after(batches(7), 1)), "set allow_changes");
  CHECK_CONTAINS(error_of([&] {
                   rest_of(batches(3).shuffle(2), position_after(batches(7).shuffle(2), 1), true);
                 }),
                 "cannot change before shuffle(2)");
}

TEST_CASE("other weights lose and repeat no row, also of those that a shuffle holds") {
  const auto mixed = [](double weight) {
    return sample_from_datasets({range(150), range(1000, 1150)}, {.weights = {weight, 1 - weight}})
        .prefetch()
        .repeat(2)
        .shuffle(20);
  };
  Pipeline run = mixed(1).iterate({.seed = 7});
  Integers all = integers(read_rows(run, 40));
  CHECK_CONTAINS(refusal(mixed(0.5), run.save()), "set allow_changes");

  run = mixed(0.01).iterate({.resume = run.save(), .allow_changes = true});
  const Integers next = integers(read_rows(run, 100));
  CHECK(std::ranges::count_if(next, [](std::int64_t id) { return id >= 1000; }) >= 75);
  all.insert(all.end(), next.begin(), next.end());

  // Each of these positions replays draws from before one change or several.
  for (const double weight : {0.01, 0.9, 0.9, 0.5, 0.2, 0.2, 0.7}) {
    run = mixed(weight).iterate({.resume = run.save(), .allow_changes = true});
    const std::string position = run.save();
    const Rows some = read_rows(run, 25);
    CHECK(rest_of(mixed(weight), position).at(24) == some.back());
    std::ranges::copy(integers(some), std::back_inserter(all));
  }
  std::ranges::copy(integers(read_rows(run)), std::back_inserter(all));
  REQUIRE(all.size() == 600);
  for (const std::int64_t id : all) REQUIRE(std::ranges::count(all, id) == 2);
}

TEST_CASE("a row that waits long in a rare bucket is resumed without the rows between") {
  std::atomic<int> reads = 0;
  const auto with_length = [&](Element& row) {
    ++reads;
    const std::int64_t id = row[0].item<std::int64_t>();
    row.set("x", Tensor(DType::uint8, {id % 30'000 == 5 ? 9 : 1}));
  };
  const Dataset batches =
      range(100'000)
          .map(with_length)
          .bucket_by_sequence_length("x", {5}, {1000, 4}, {.drop_remainder = true});
  Pipeline run = batches.iterate();
  read_rows(run, 85);
  const std::string position = run.save();
  const Rows rest = read_rows(run);
  reads = 0;
  Pipeline resumed = batches.iterate({.resume = position, .rewrite = false});
  CHECK(reads < 1000);
  CHECK(read_rows(resumed) == rest);
  CHECK(std::ranges::count(integers(rest), 5) == 1);
}

TEST_CASE("a change is refused where processes would make it at different rows") {
  const auto mixture = [](double weight) {
    return sample_from_datasets({range(100), range(100, 200)}, {.weights = {1, weight}});
  };
  const auto outcome = [](const auto& make, std::int64_t before, std::int64_t now) {
    const std::string position = position_after(make(before), 2);
    return error_of([&] { make(now).iterate({.resume = position, .allow_changes = true}); });
  };
  const auto in_shards = [](std::int64_t size) { return range(96).batch(size).shard(2, 0); };
  CHECK_CONTAINS(outcome(in_shards, 4, 8), "before shard(2, 0)");
  const auto in_sides = [](std::int64_t size) { return range(96).batch(size).split(0.2).first; };
  CHECK_CONTAINS(outcome(in_sides, 4, 8), "before split");
  const auto out_of_step = [&](std::int64_t weight) {
    return mixture(static_cast<double>(weight))
        .shard_by_rank({0, 2}, Remainder::drop)
        .filter([](const Element&) { return true; });
  };
  CHECK_CONTAINS(outcome(out_of_step, 1, 3), "before shard_by_rank");
  const auto nested = [](std::int64_t count) {
    return range(4).global_shuffle().repeat(count).repeat(2).shard_by_rank({0, 2}, Remainder::drop);
  };
  CHECK_CONTAINS(outcome(nested, 1, 2), "before repeat(2)");
}

TEST_CASE("ranks that have finished go on for more epochs") {
  const auto epochs = [](std::int64_t count) {
    return range(11).global_shuffle().repeat(count).shard_by_rank({1, 2}, Remainder::drop).batch(4);
  };
  Pipeline run = epochs(1).iterate({.seed = 7});
  Integers ids = integers(read_rows(run));
  Pipeline longer = epochs(3).iterate({.resume = run.save(), .allow_changes = true});
  std::ranges::copy(integers(read_rows(longer)), std::back_inserter(ids));
  CHECK(ids == integers(read_rows(epochs(3))));
}

TEST_CASE("a position resumes without the prefetch that it was saved with") {
  const ScratchFolder folder;
  const Dataset rows =
      ignoring_errors(parse_ids(tfrecord(write_records(folder / "a", numbered_examples(3000)))));
  Pipeline run = rows.batch(3).iterate({.resume = position_after(rows.prefetch().batch(3), 700)});
  CHECK(integers(read_rows(run, 1), "id") == Integers{2100, 2101, 2102});
}

}  // namespace
}  // namespace headrace::testing

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Dataset three_shards(const ScratchFolder& folder, const FileOptions& options = {}) {
  for (const std::int64_t first : {0, 7, 14}) {
    write_records(folder / fmt::format("{:02}", first), numbered_examples(7, first));
  }
  return tfrecord(folder.path(), options);
}

std::multiset<std::string> bag_of(const Rows& rows) {
  std::multiset<std::string> bag;
  for (const Element& row : rows) bag.insert(printed(row));
  return bag;
}

TEST_CASE("random access follows through every op that allows it") {
  const ScratchFolder folder;
  const Dataset records = three_shards(folder);
  const Dataset ids = parse_ids(records);
  const auto odd = [](const Element& row) { return row[0].item<std::int64_t>() % 2 == 1; };
  for (const Dataset& dataset :
       {ids.take(9), ids.skip(4).prefetch(), ids.shard(4, 1).enumerate(5), ids.repeat(3),
        ids.take(3).concatenate(ids.skip(15)), zip({ids, range(9).repeat()}), ids.batch(4),
        ids.window(3, {.shift = 2, .stride = 2}), ids.batch(4, {.drop_remainder = true}).unbatch(),
        ids.filter(odd).cache(), ids.global_shuffle({.seed = 1}).repeat(2),
        ids.shard_by_rank({2, 4}, Remainder::pad, {.global_batch_size = 6}),
        records.shard_by_rank({3, 4}, Remainder::pad)}) {
    INFO(printed(dataset));
    const Rows rows = read_rows(dataset);
    REQUIRE(dataset.count() == std::ssize(rows));
    for (std::int64_t i = 0; i < dataset.count(); ++i) CHECK(dataset.at(i) == rows[i]);
    CHECK(bag_of(check_dataset(dataset.global_shuffle(), {.max_rows = 70})) == bag_of(rows));
  }
}

TEST_CASE("a random op before a global shuffle draws for each row as it would without") {
  const Dataset drawn =
      range(20).map([](Element& row, Random& random) { row.set("x", random.below(999)); });
  CHECK(bag_of(read_rows(drawn.global_shuffle().repeat(2))) == bag_of(read_rows(drawn.repeat(2))));
  CHECK(drawn.count() == 20);
  CHECK_CONTAINS(error_of([&] { drawn.at(0); }), "depends on a pipeline's seed");
}

TEST_CASE("count() names the op that stands in its way, also after a shuffle") {
  const Dataset part = range(20).global_shuffle().split(0.1).first;
  CHECK_CONTAINS(error_of([&] { part.count(); }), "which split");
}

TEST_CASE("many small records come by index as they do in order, but for a damaged one") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(3000);
  std::string bytes = read_file(write_records(folder / "a", payloads));
  bytes[bytes.size() - 6] ^= 1;
  write_file(folder / "a", bytes);
  const Dataset shuffled = tfrecord(folder / "a").global_shuffle();
  const Payloads found = strings_of(read_rows(shuffled.ignore_errors({.on_error = [](auto&) {}})));
  CHECK((std::multiset(found.begin(), found.end()) ==
         std::multiset(payloads.begin(), payloads.end() - 1)));
}

TEST_CASE("a file that changes under a global shuffle gives its old records, and then an error") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(40'000, 100'000);
  const std::set<std::string> known(payloads.begin(), payloads.end());
  const std::string others =
      read_file(write_records(folder / "b", numbered_examples(40'000, 200'000)));
  for (const std::string& later : {std::string(), others}) {
    const Dataset shuffled = tfrecord(write_records(folder / "a", payloads)).global_shuffle();
    Pipeline run = shuffled.ignore_errors().iterate({.read_ahead_bytes = 50'000});
    std::int64_t count = 0;
    std::int64_t strangers = 0;
    CHECK_THROWS_AS(
        for (const Element& row : run) {
          strangers += known.contains(row[0].item<std::string>()) ? 0 : 1;
          if (++count == 3000) std::ofstream(folder / "a") << later;
        },
        Error);
    CHECK(count >= 3000);
    CHECK(strangers == 0);
  }
}

TEST_CASE("a bad row keeps its index") {
  const Dataset faulty = failing_on(range(9), {4});
  CHECK_THROWS_AS(faulty.at(4), DataError);
  CHECK(check_dataset(ignoring_errors(faulty.global_shuffle())).size() == 8);
}

TEST_CASE("files that take turns can be shuffled whole, but not cut by place") {
  const ScratchFolder folder;
  const Dataset ids = parse_ids(three_shards(folder, {.num_parallel_reads = 2}));
  CHECK(read_rows(ids.global_shuffle()).size() == 21);
  CHECK_CONTAINS(error_of([&] { ids.skip(5).global_shuffle(); }), "skip(5) after tfrecord");
  CHECK_CONTAINS(error_of([] { range(3).repeat().global_shuffle(); }), "before repeat()");
}

TEST_CASE("shuffle_files gives whole files, in a new order in each pass") {
  const ScratchFolder folder;
  const Dataset ids = parse_ids(three_shards(folder, {.shuffle_files = true}));
  std::set<Integers> orders;
  for (const Element& pass : read_rows(ids.repeat(60).batch(21))) {
    const Integers all = integers({pass}, "id");
    for (std::size_t i = 0; i < all.size(); ++i) REQUIRE(all[i] == all[i / 7 * 7] + i % 7);
    orders.insert(all);
  }
  CHECK(orders.size() == 6);
  CHECK(check_dataset(ids.repeat(2)).size() == 42);
  CHECK(read_rows(ids.take(10).global_shuffle()).size() == 10);
  CHECK_CONTAINS(error_of([&] { ids.shard(2, 0).begin(); }), "the same seed");
}

}  // namespace
}  // namespace headrace::testing

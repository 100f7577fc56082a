// What is lost is counted, and nothing hangs or mixes two versions of a file.

#include <unistd.h>

#include <cstdio>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Dataset with_ceiling(const Dataset& rows, std::int64_t max_errors) {
  return rows.ignore_errors({.max_errors = max_errors, .on_error = [](const DataError&) {}});
}

std::string printed_to_standard_error(const std::function<void()>& action) {
  const ScratchFolder folder;
  const int original = dup(STDERR_FILENO);
  REQUIRE(std::freopen((folder / "errors").c_str(), "w", stderr) != nullptr);
  action();
  std::fflush(stderr);
  dup2(original, STDERR_FILENO);
  close(original);
  return read_file(folder / "errors");
}

std::ptrdiff_t open_files() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
}

TEST_CASE("the ceiling counts all the records of a damaged place, or of a bad batch") {
  const ScratchFolder folder;
  const std::string path =
      write_records(folder / "a", Payloads(100, std::string(84, 'x')), {.index = true});
  write_file(path, read_file(path).replace(1000, 1000, 1000, '\0'));
  CHECK(read_rows(with_ceiling(tfrecord(path), 10)).size() == 90);
  CHECK_CONTAINS(error_of(with_ceiling(tfrecord(path), 9)), "10 records would be lost");

  const Dataset batches = range(64).batch(32).map([](Element&) { throw Error("bad batch"); });
  CHECK_CONTAINS(error_of(with_ceiling(batches, 31)), "32 records would be lost");
}

TEST_CASE("a bad record counts once, in any number of epochs and across a resume") {
  const ScratchFolder folder;
  const Dataset from_file = parse_ids(tfrecord(write_records(folder / "a", numbered_examples(9))));
  for (const Dataset& rows : {from_file, range(9).rename("0", "id")}) {
    const Dataset faulty = failing_on(rows.repeat(5).shuffle(300), {2, 6}, "id");
    CHECK(check_dataset(with_ceiling(faulty, 2)).size() == 35);
    CHECK_CONTAINS(error_of(with_ceiling(faulty, 1)), "2 records would be lost");
    const std::string printed =
        printed_to_standard_error([&] { read_rows(faulty.ignore_errors()); });
    CHECK(std::ranges::count(printed, '\n') == 2);
  }
  const Dataset alike = range(9).flat_map([](const Element&) { return failing_on(range(2), {1}); });
  CHECK_CONTAINS(error_of(with_ceiling(alike, 8)), "9 records would be lost");
}

TEST_CASE("an endless input of nothing but bad records is an error") {
  CHECK_CONTAINS(error_of(with_ceiling(failing_on(range(2).repeat(), {0, 1}), 5)),
                 "every row is bad");
}

TEST_CASE("a feature that is in no record is named once, with the nearest there is") {
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "a", numbered_examples(1200)));
  const auto warnings_for = [&](const std::string& name, bool in_batches) {
    const Dataset rows = records.parse_example({{name, varlen<std::int64_t>()}}).repeat(2);
    const Dataset batches = records.parse_example({{name, fixed<float>({}, 0)}}).batch(64);
    return printed_to_standard_error([&] { read_rows(in_batches ? batches : rows); });
  };
  CHECK(warnings_for("tokenz", false) ==
        "headrace: parse_example: the feature \"tokenz\" is in none of the first 100 records. The "
        "nearest name there is \"tokens\".\n");
  CHECK_CONTAINS(warnings_for("weight", true), "\"weight\" is in none of the first 1,000 records");
  CHECK(warnings_for("tokens", false).empty());
}

TEST_CASE("the guard against endless rejection looks into datasets that a function makes" *
          doctest::test_suite("long")) {
  const auto nothing = [](const Dataset& rows) { return rows.batch(1000).take(0); };
  const auto rejected = [&](const Dataset& rows) {
    return rows.flat_map([&](const Element& /*row*/) { return nothing(range(1)); });
  };
  const Dataset endless = range(1).flat_map([](const Element&) { return range(3).repeat(); });
  CHECK_CONTAINS(error_of(rejected(endless.prefetch())), "the input is endless");
  CHECK_CONTAINS(error_of(rejected(zip({endless, endless}))), "the input is endless");
  CHECK(read_rows(rejected(endless.take(10'500))).empty());
  CHECK(read_rows(rejected(zip({endless, range(10'500).split(0).first}))).empty());
  CHECK(read_rows(rejected(sample_from_datasets({endless, range(10'500)}, {.weights = {0, 1}})))
            .empty());
}

TEST_CASE("a dataset holds no file open, and nor does a pipeline that has ended") {
  const ScratchFolder folder;
  for (const char* name : {"a", "b", "c"}) write_records(folder / name, numbered_examples(20));
  const Dataset records = tfrecord(folder.path());
  const std::ptrdiff_t before = open_files();
  records.at(records.count() - 1);
  for (const Dataset& dataset : {records, records.global_shuffle().repeat(2).take(70)}) {
    Pipeline run = dataset.iterate();
    read_rows(run);
    run.save();
    CHECK(open_files() == before);
  }
}

TEST_CASE("a file that is replaced is an error for every way of reading or saving") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "a", numbered_examples(20));
  const Dataset records = tfrecord(path);
  const Dataset by_name = list_files(path).flat_map(
      [](const Element& row) { return tfrecord(row[0].item<std::string>()); });
  REQUIRE(records.count() == 20);
  Pipeline run = records.iterate();

  write_records(path, numbered_examples(20, 100));
  for (const Dataset& dataset : {records, records.global_shuffle(),
                                 records.shard_by_rank({1, 2}, Remainder::keep), by_name}) {
    CHECK_CONTAINS(error_of(ignoring_errors(dataset)), "changed");
  }
  CHECK_CONTAINS(error_of([&] { records.at(3); }), "changed");
  CHECK_CONTAINS(error_of([&] { run.save(); }), "changed");
}

TEST_CASE("so is one that a function opens anew in each epoch") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "a", numbered_examples(2));
  Pipeline run =
      range(1).flat_map([&](const Element&) { return tfrecord(path); }).repeat(2).iterate();
  read_rows(run, 2);
  write_records(path, numbered_examples(2, 100));
  CHECK_CONTAINS(error_of([&] { read_rows(run); }), "changed");
}

TEST_CASE("rows that share a batch, a partner or a file's last name each count") {
  const ScratchFolder folder;
  const Dataset episode =
      tfrecord(write_records(folder / "episode", numbered_examples(1))).map([](Element& row) {
        row = {{"0", Tensor(Integers{0, 1, 2, 3})}};
      });
  for (const char* day : {"1", "2", "3"}) {
    std::filesystem::create_directory(folder / day);
    write_records(folder / day + "/part", numbered_examples(1, 1));
  }
  const Dataset days = parse_ids(tfrecord({folder / "1", folder / "2", folder / "3"}));
  for (const Dataset& rows :
       {range(4).batch(4).unbatch(), episode.unbatch().repeat(2).shuffle(300),
        zip({from_tensors({{"c", 1}}).repeat(), range(4)}), days.rename("id", "0")}) {
    CHECK_CONTAINS(error_of(with_ceiling(failing_on(rows, {1, 2, 3}), 2)), "3 records would be");
    CHECK_NOTHROW(read_rows(with_ceiling(failing_on(rows, {1, 2, 3}), 3)));
  }
}

TEST_CASE("resuming notices new data in a file that a function has open") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "a", numbered_examples(50, 1000));
  const Dataset rows = range(1).flat_map([&](const Element&) { return tfrecord(path); });
  const std::string position = position_after(rows, 5);
  CHECK_NOTHROW(rows.iterate({.resume = position}));
  write_records(path, numbered_examples(50, 2000));
  CHECK_CONTAINS(refusal(rows, position), "has changed");
}

}  // namespace
}  // namespace headrace::testing

// Ops that join datasets, and those that stand between a dataset and its faults or its cost.

#include <algorithm>
#include <atomic>

#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

Dataset failing_on_multiples_of(std::int64_t divisor, const Dataset& input) {
  return input.map([divisor](Element& row) {
    if (row["0"].item<std::int64_t>() % divisor == 0) throw std::range_error("a multiple");
  });
}

TEST_CASE("zip renumbers tuples, keeps names, and refuses a clash") {
  const Dataset names = from_tensors({{"name", "a"}}).repeat();
  const Rows rows = check_dataset(zip({range(3), names, range(10, 20)}));
  CHECK(rows.at(2) == Element{{"0", std::int64_t{2}}, {"name", "a"}, {"1", std::int64_t{12}}});
  CHECK_CONTAINS(error_of([&] { zip({names, names}); }),
                 R"(zip: two fields would be named "name")");
}

TEST_CASE("a bad row takes its partner with it") {
  const Dataset faulty = failing_on_multiples_of(3, range(7));
  for (const Dataset& pairs : {zip({faulty, range(7)}), zip({range(7), faulty})}) {
    const Rows rows = check_dataset(ignoring_errors(pairs));
    CHECK(integers(rows, "0") == Integers{1, 2, 4, 5});
    CHECK(integers(rows, "1") == Integers{1, 2, 4, 5});
  }
}

TEST_CASE("concatenate and enumerate") {
  const Rows rows = check_op(
      range(2), [](const Dataset& input) { return input.concatenate(input).enumerate(-1); });
  CHECK(integers(rows, "index") == Integers{-1, 0, 1, 2});
  CHECK(integers(rows) == Integers{0, 1, 0, 1});
  CHECK_CONTAINS(error_of([] { range(1).concatenate(from_tensors({{"x", 1}})); }),
                 "fields differ: {0: int64[]} and {x: int32[]}");
}

TEST_CASE("interleave has one order, read ahead or not") {
  const auto count_up = [](const Element& row) {
    return range(10 * row[0].item<std::int64_t>(), 11 * row[0].item<std::int64_t>());
  };
  for (const bool parallel : {false, true}) {
    const Rows rows = check_op(range(5), [&](const Dataset& input) {
      return input.interleave(count_up, 3, {.block_length = 2, .parallel = parallel});
    });
    CHECK(integers(rows) == Integers{10, 20, 21, 30, 31, 40, 41, 32, 42, 43});
  }
  CHECK(integers(check_op(range(4), [&](const Dataset& input) {
          return input.flat_map(count_up);
        })) == Integers{10, 20, 21, 30, 31, 32});
  CHECK_CONTAINS(error_of(range(3).flat_map(count_up, {.schema = {{"x", DType::int64}}})),
                 "flat_map: the row is {0: int64[]}");
}

TEST_CASE("interleave resumes around errors in its function and in its datasets") {
  const auto expand = [](const Element& row) {
    const std::int64_t first = 10 * row[0].item<std::int64_t>();
    if (first == 20) throw std::range_error("no such file");
    return failing_on_multiples_of(2, range(first, first + 5));
  };
  CHECK(integers(check_dataset(ignoring_errors(range(4).interleave(expand, 2)))) ==
        Integers{1, 11, 3, 13, 31, 33});
}

TEST_CASE("deeply nested stages finish on one thread") {
  const auto nested = [](const Dataset& inner) {
    return range(3)
        .interleave([inner](const Element&) { return inner.map([](Element&) {}).prefetch(); }, 3)
        .prefetch(1);
  };
  Pipeline run = nested(nested(nested(range(20)))).iterate({.threads = 1, .read_ahead_bytes = 0});
  CHECK(read_rows(run).size() == 27 * 20);
}

TEST_CASE("sampling follows the weights, and drains every dataset") {
  const Rows rows = check_op(range(10), [](const Dataset& input) {
    return sample_from_datasets({input, range(100, 105), range(7).repeat()},
                                {.weights = {1, 3, 0}});
  });
  CHECK(std::ranges::is_permutation(rows, read_rows(range(10).concatenate(range(100, 105)))));
  CHECK(check_dataset(
            sample_from_datasets({range(2), range(5).repeat()}, {.stop_on_empty_dataset = true}))
            .size() < 50);

  const Integers draws = integers(read_rows(
      sample_from_datasets({range(1).repeat(), range(1, 2).repeat()}, {.weights = {0.2, 0.6}})
          .take(4000)));
  CHECK(std::ranges::count(draws, 0) == doctest::Approx(1000).epsilon(0.1));
  CHECK_CONTAINS(error_of([] { sample_from_datasets({range(1), range(1)}, {.weights = {1, -1}}); }),
                 "none negative");
}

TEST_CASE("ignore_errors reports and counts what it skips, up to a ceiling") {
  const Dataset faulty = failing_on_multiples_of(4, range(10));
  std::vector<std::string> reported;
  const auto report = [&](const DataError& error) { reported.emplace_back(error.what()); };
  Pipeline run = faulty.ignore_errors({.max_errors = 3, .on_error = report}).iterate();
  CHECK(integers(read_rows(run)) == Integers{1, 2, 3, 5, 6, 7, 9});
  CHECK(reported == std::vector<std::string>(3, "map: a multiple"));
  CHECK(run.stats().stages.at(0).errors == 3);

  run = faulty.ignore_errors({.max_errors = 2, .on_error = report}).iterate();
  CHECK(read_rows(run, 3).size() == 3);
  Pipeline resumed =
      faulty.ignore_errors({.max_errors = 2, .on_error = report}).iterate({.resume = run.save()});
  CHECK_CONTAINS(error_of([&] { read_rows(resumed); }),
                 "3 records would be lost, and max_errors is 2");
  run = ignoring_errors(faulty).iterate({.resume = resumed.save()});
  CHECK(integers(read_rows(run)) == Integers{9});
}

TEST_CASE("an endless run of bad rows surfaces through read-ahead") {
  CHECK(error_of(failing_on_multiples_of(1, range(3).repeat()).batch(2).prefetch()) ==
        "map: a multiple");
}

TEST_CASE("cache reads its input once a pipeline") {
  std::atomic<int> calls = 0;
  const Dataset costly = range(8).shuffle(8).map([&](Element&) { ++calls; });
  const Rows epochs = read_rows(costly.cache().repeat(3).batch(8));
  CHECK(calls == 8);
  CHECK(epochs == Rows(3, epochs.at(0)));
  CHECK(read_rows(costly.cache(), 1) != read_rows(costly.cache(), 2));
  CHECK(check_op(costly, [](const Dataset& rows) {
          return rows.cache().shuffle(3).repeat(3);
        }).size() == 24);
  CHECK_CONTAINS(error_of(range(1000).cache({.max_bytes = 5000})),
                 "take more than max_bytes, 5.0 kB");
}

TEST_CASE("a generator starts again for each pass, and cannot be saved") {
  const Dataset rows = from_generator([next = std::int64_t{0}]() mutable -> std::optional<Element> {
    if (next == 3) return {};
    return Element{{"0", next++}};
  });
  for (const int threads : {1, 2, 8}) {
    Pipeline run = rows.map([](Element&) {}).repeat(2).prefetch().iterate({.threads = threads});
    CHECK(integers(read_rows(run)) == Integers{0, 1, 2, 0, 1, 2});
  }
  for (const Dataset& dataset :
       {rows.cache(), rows.shuffle(2), range(1).flat_map([&](const Element&) { return rows; })}) {
    Pipeline run = dataset.iterate();
    CHECK(read_rows(run, 1).size() == 1);
    CHECK_CONTAINS(error_of([&] { run.save(); }), "from_generator cannot give its rows again");
  }
}

}  // namespace
}  // namespace headrace::testing

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <latch>
#include <thread>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

/// Counts the library's threads by their names. The kernel may list a joined one a moment longer.
bool all_threads_end() {
  const auto is_ours = [](const std::filesystem::directory_entry& task) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    return name == "headrace";
  };
  for (int attempt = 0; attempt < 1000; ++attempt) {
    if (std::ranges::none_of(std::filesystem::directory_iterator("/proc/self/task"), is_ours))
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

StageStats stage_named(const Pipeline& run, std::string_view name) {
  const Stats stats = run.stats();
  const auto found = std::ranges::find(stats.stages, name, &StageStats::name);
  REQUIRE(found != stats.stages.end());
  return *found;
}

TEST_CASE("a second loop continues a pipeline, and restarts a dataset") {
  const Dataset rows = range(4);
  Pipeline run = rows.iterate();
  Rows kept;
  for (Element& row : run) {
    kept.push_back(std::move(row));
    if (kept.size() == 2) break;
  }
  for (Element& row : run) kept.push_back(std::move(row));
  for (const Element& row : run) kept.push_back(row);
  for (const Element& row : rows) kept.push_back(row);
  CHECK(integers(kept) == Integers{0, 1, 2, 3, 0, 1, 2, 3});
}

TEST_CASE("a dataset prints its ops, schema and cardinality") {
  CHECK(printed(zip({range(5).shuffle(3), range(9)}).batch(2)) ==
        "zip()\n  - range(0, 5)\n      .shuffle(3)\n  - range(0, 9)\n  .batch(2)\n"
        "schema: {0: int64[?], 1: int64[?]}\ncardinality: 3");
}

TEST_CASE("ending, failing and destroying all join the readers and workers") {
  const ScratchFolder folder;
  for (const char* name : {"a", "b", "c"}) write_records(folder / name, numbered_examples(300));
  const Dataset rows = parse_ids(tfrecord(folder.path(), {.num_parallel_reads = 3})).prefetch();
  std::optional<Pipeline> run = rows.iterate({.threads = 4});
  SUBCASE("ending") { CHECK(read_rows(*run).size() == 900); }
  SUBCASE("failing") {
    run = failing_before(rows, 5).iterate();
    CHECK_THROWS_AS(read_rows(*run), DataError);
  }
  SUBCASE("destroying") {
    read_rows(*run, 5);
    run.reset();
  }
  CHECK(all_threads_end());
}

TEST_CASE("cancel works from another thread, and the position stays good") {
  std::atomic<bool> rejects = true;
  std::atomic<bool> is_spinning = false;
  const auto keep = [&](const Element& row) {
    if (row[0].item<std::int64_t>() < 6 || !rejects) return true;
    is_spinning = true;
    return false;
  };
  const Dataset spinning = range(INT64_MAX).filter(keep).batch(4);
  for (const Dataset& batches : {spinning, spinning.prefetch(1)}) {
    rejects = true;
    Pipeline run = batches.iterate();
    CHECK(read_rows(run, 1).size() == 1);
    auto reading = std::async(std::launch::async, [&] { read_rows(run); });
    while (!is_spinning.exchange(false)) std::this_thread::yield();
    run.cancel();
    CHECK_THROWS_AS(reading.get(), Cancelled);
    rejects = false;
    CHECK(integers({*batches.iterate({.resume = run.save()}).begin()}) == Integers{4, 5, 6, 7});
  }
}

TEST_CASE("read-ahead keeps within its rows and its bytes") {
  std::atomic<std::int64_t> made = 0;
  const Dataset rows =
      from_tensors({{"x", Tensor(DType::uint8, {1000})}}).repeat().filter([&](const Element&) {
        return ++made > 0;
      });
  const auto most_ahead = [&](const Dataset& dataset, const IterateOptions& options) {
    made = 0;
    std::int64_t most = 0;
    Pipeline run = dataset.iterate(options);
    for (std::int64_t taken = 1; taken <= 200; ++taken) {
      read_rows(run, 1);
      while (made == taken) std::this_thread::yield();  // It does read ahead.
      most = std::max(most, made - taken);
    }
    return most;
  };
  CHECK(most_ahead(rows.prefetch(1), {}) == 1);
  CHECK(most_ahead(rows.prefetch(10), {}) <= 10);
  CHECK(most_ahead(rows.prefetch(), {.read_ahead_bytes = 0}) == 1);
  CHECK(most_ahead(rows.prefetch(1000), {.read_ahead_bytes = 20'000}) <= 30);
}

TEST_CASE("statistics count each stage's rows and bytes") {
  const ScratchFolder folder;
  write_records(folder / "data", numbered_examples(10));
  Pipeline run = parse_ids(tfrecord(folder.path()))
                     .cast("id", DType::uint8)
                     .repeat(3)
                     .batch(4)
                     .prefetch()
                     .iterate();
  read_rows(run);
  std::string summary;
  for (const StageStats& stage : run.stats().stages)
    summary += fmt::format("{} {} {}; ", stage.depth, stage.name, stage.rows);
  CHECK(summary ==
        "0 prefetch() 8; 1 batch(4) 8; 2 repeat(3) 30; 3 cast(\"id\", uint8) 30; 4 "
        "parse_example(\"id\") 30; 5 tfrecord(1 file) 30; ");
  CHECK(stage_named(run, "batch(4)").bytes == 30);
  CHECK(stage_named(run, "parse_example(\"id\")").bytes == 240);
  CHECK(stage_named(run, "prefetch()").buffer_fill);
  CHECK_FALSE(stage_named(run, "repeat(3)").buffer_fill);
  CHECK_CONTAINS(printed(run.stats()), "\n     tfrecord(1 file)");
}

TEST_CASE("statistics name the stage of a function that does not return") {
  std::latch release(1);
  Pipeline run = range(1)
                     .map([&](Element&) { release.wait(); })
                     .cast("0", DType::int32)
                     .batch(2)
                     .prefetch()
                     .iterate({.threads = 2});
  auto reading = std::async(std::launch::async, [&] { return read_rows(run); });
  while (stage_named(run, "map()").seconds < 0.1)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  CHECK(stage_named(run, "map()").running);
  CHECK_FALSE(stage_named(run, "batch(2)").running);
  CHECK(run.stats().bottleneck == "map()");
  release.count_down();
  CHECK(reading.get().size() == 1);
}

TEST_CASE("limits are refused clearly") {
  CHECK_CONTAINS(error_of([] { range(1).iterate({.threads = -1}); }), "threads must be at least 0");
  const auto chain = [] {
    Dataset rows = range(1);
    while (true) rows = rows.concatenate(range(1));
  };
  CHECK_CONTAINS(error_of(chain), "and 1,000 in one chain");
}

}  // namespace
}  // namespace headrace::testing

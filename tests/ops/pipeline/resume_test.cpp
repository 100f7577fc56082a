#include <cstdlib>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

TEST_CASE("a position remembers a seed that was drawn") {
  const Dataset rows = range(50).shuffle(50);
  Pipeline run = rows.iterate();
  read_rows(run, 5);
  Pipeline resumed = rows.iterate({.resume = run.save()});
  CHECK(resumed.seed() == run.seed());
  CHECK(read_rows(resumed) == read_rows(run));
  CHECK_CONTAINS(error_of([&] { rows.iterate({.seed = 8, .resume = position_after(rows, 1)}); }),
                 "saved with the seed 7, not 8");
}

TEST_CASE("an empty or damaged position is an error, never a restart") {
  const Dataset rows = range(50).shuffle(9);
  const std::string position = position_after(rows, 20);
  CHECK_CONTAINS(refusal(rows, ""), "the position is empty");
  CHECK_CONTAINS(refusal(rows, position + "\n"), "damaged");
  for (std::size_t i = 1; i < position.size(); ++i) {
    CHECK_CONTAINS(refusal(rows, position.substr(0, i)), "damaged");
    std::string flipped = position;
    flipped[i] ^= 1;
    CHECK_CONTAINS(refusal(rows, flipped), "damaged");
  }
}

TEST_CASE("a changed dataset is an error that names the change") {
  const std::string position = position_after(range(50).batch(4).prefetch(2), 3);
  CHECK_CONTAINS(refusal(range(50).batch(8).prefetch(2), position),
                 "has batch(8) where the position was saved with batch(4)");
  CHECK_CONTAINS(refusal(range(50), position), "saved with batch(4), which this dataset lacks");
  CHECK_CONTAINS(refusal(range(50).batch(4).prefetch().repeat(), position),
                 "saved without repeat()");
  CHECK(integers({*range(50).prefetch(9).batch(4).iterate({.resume = position}).begin()}) ==
        Integers{12, 13, 14, 15});

  const auto slices = [](int last) {
    return from_tensor_slices({{"x", Tensor(std::vector{1, last})}});
  };
  CHECK_CONTAINS(refusal(slices(3), position_after(slices(2), 1)), "\"x\" has changed");
}

TEST_CASE("changed files are named, and a moved folder is fine") {
  const ScratchFolder folder;
  std::filesystem::create_directory(folder / "old");
  write_records(folder / "old/a", numbered_examples(5));
  write_records(folder / "old/b", numbered_examples(5, 10));
  const std::string position = position_after(tfrecord(folder / "old"), 7);
  std::filesystem::rename(folder / "old", folder / "new");
  const Dataset moved = tfrecord(folder / "new");
  Pipeline resumed = moved.iterate({.resume = position});
  CHECK(strings_of(read_rows(resumed)) == numbered_examples(3, 12));

  write_records(folder / "new/b", numbered_examples(5, 20));  // Of the same size.
  CHECK_CONTAINS(refusal(tfrecord(folder / "new"), position),
                 "new/b has changed since the position was saved");
  write_records(folder / "new/c", {});
  CHECK_CONTAINS(refusal(tfrecord(folder / "new"), position),
                 "has tfrecord(3 files) where the position was saved with tfrecord(2 files)");
}

TEST_CASE("a changed function is noticed where replay goes astray") {
  const auto below = [](std::int64_t limit) {
    return range(100)
        .filter([limit](const Element& row) { return row[0].item<std::int64_t>() < limit; })
        .shuffle(100);
  };
  CHECK_CONTAINS(refusal(below(10), position_after(below(90), 1)),
                 "a function given to one of its ops, has changed");
  const std::string while_draining = position_after(below(10), 1);
  CHECK_CONTAINS(error_of([&] { below(90).iterate({.resume = while_draining}).begin(); }),
                 "a function given to one of its ops, has changed");
}

TEST_CASE("a file that a function opened is checked, however far back the cursor lies") {
  const ScratchFolder folder;
  const auto path_of = [&](std::int64_t number) { return folder / std::to_string(number); };
  const Dataset records = range(6).flat_map(
      [&](const Element& row) { return tfrecord(path_of(row[0].item<std::int64_t>())); });
  for (const Dataset& dataset : {records, parse_ids(records).prefetch(), records.shuffle(30)}) {
    for (std::int64_t i = 0; i < 6; ++i) write_records(path_of(i), numbered_examples(10, 10 * i));
    const std::string position = position_after(dataset, 25);
    const Rows all = read_rows(dataset);
    Pipeline resumed = dataset.iterate({.resume = position});
    CHECK(read_rows(resumed) == Rows(all.begin() + 25, all.end()));
    write_records(path_of(2), numbered_examples(10, 70));
    CHECK_CONTAINS(refusal(dataset, position), "has changed since the position was saved");
  }
}

TEST_CASE("a position past a count that has since been lowered is refused, and not endless") {
  using Counted = Dataset (Dataset::*)(std::int64_t) const;
  for (const Counted op : {&Dataset::repeat, &Dataset::take, &Dataset::skip}) {
    const auto with_count = [op](std::int64_t count) {
      return range(1).flat_map([=](const Element& /*row*/) { return (range(20).*op)(count); });
    };
    const std::string position = position_after(with_count(9), op == &Dataset::repeat ? 50 : 5);
    CHECK_CONTAINS(refusal(with_count(2), position), "does not fit this dataset");
  }
}

TEST_CASE("a position that holds several batches is refused by an op that holds one") {
  const auto each_giving = [](const Dataset& rows) {
    return range(1).flat_map([rows](const Element& /*row*/) { return rows; });
  };
  const Dataset batches = range(20).batch(2);
  const std::string position = position_after(each_giving(batches.shuffle(3)), 1);
  CHECK_CONTAINS(refusal(each_giving(batches.unbatch()), position), "does not fit this dataset");
}

TEST_CASE("a position whose groups could not have waited together is refused") {
  const auto grouped = [](std::int64_t keys, std::int64_t size) {
    return range(1).flat_map([=](const Element& /*row*/) {
      const auto key = [keys](const Element& row) { return row[0].item<std::int64_t>() % keys; };
      const auto as_it_is = [](std::int64_t, const Dataset& window) { return window; };
      return range(40).group_by_window(key, as_it_is, size);
    });
  };
  // The other two groups have 4 rows each, which is more than a window now takes.
  CHECK_CONTAINS(refusal(grouped(3, 3), position_after(grouped(3, 5), 1)),
                 "does not fit this dataset");
}

Dataset training_batches(const std::string& folder) {
  const auto crop = [](Element& row, Random& random) {
    const std::span<const std::uint8_t> bytes = row["data"].values<std::uint8_t>();
    row["data"] = Tensor(bytes.first(1 + random.below(99)));
  };
  return tfrecord(folder)
      .shuffle(10'000)
      .parse_example({{"id", fixed<std::int64_t>()}, {"data", fixed<std::string>()}})
      .decode_raw("data", DType::uint8)
      .map(crop)
      .bucket_by_sequence_length("data", {20, 50, 90}, {32, 32, 32, 32})
      .prefetch();
}

std::string print_rest(Pipeline& run) {
  std::string text;
  for (const Element& batch : run) {
    for (const char* field : {"id", "data_length"}) {
      for (const std::int64_t value : batch[field].values<std::int64_t>())
        text += std::to_string(value) + " ";
    }
  }
  return text;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs while the environment is used.
TEST_CASE("the new process of the next test" *
          doctest::skip(std::getenv("HEADRACE_RESUME_IN") == nullptr)) {
  const char* variable = std::getenv("HEADRACE_RESUME_IN");
  const std::string folder = variable == nullptr ? "" : variable;
  Pipeline run =
      training_batches(folder).iterate({.threads = 5, .resume = read_file(folder + "/.position")});
  CHECK(print_rest(run) == read_file(folder + "/.rest"));
  write_file(folder + "/.done", "");
}

TEST_CASE("a position through a 100 MB shuffle is small, and resumes in a new process") {
  const ScratchFolder folder;
  RecordWriter writer(folder / "data");
  for (int id = 0; id < 13'000; ++id)
    writer.write(Example().set("id", id).set("data", std::string(10'000, 'x')));
  writer.close();

  Pipeline run = training_batches(folder.path()).iterate({.threads = 2});
  read_rows(run, 50);
  const std::string position = run.save();
  MESSAGE("the position takes ", position.size(), " bytes");
  CHECK(position.size() < 500);
  write_file(folder / ".position", position);
  write_file(folder / ".rest", print_rest(run));

  const std::string command = "HEADRACE_RESUME_IN='" + folder.path() + "' '" +
                              std::filesystem::read_symlink("/proc/self/exe").string() +
                              "' --minimal --test-case='the new process*'";
  CHECK(std::system(command.c_str()) == 0);
  CHECK(std::filesystem::exists(folder / ".done"));
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace headrace::testing

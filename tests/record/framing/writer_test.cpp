#include <sys/resource.h>
#include <sys/stat.h>

#include <cmath>
#include <csignal>
#include <limits>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

/// Makes writes past `bytes` fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lower{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lower);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_CASE("a finite value never becomes infinite, in an Example or by a cast") {
  constexpr float largest = std::numeric_limits<float>::max();
  constexpr double halfway_past = 0x1.ffffffp127;
  const auto stored = [](auto value) { return Example().set("x", value).serialize(); };
  CHECK(stored(std::nextafter(halfway_past, 0)) == stored(largest));
  CHECK(stored(-std::numeric_limits<double>::infinity()) ==
        stored(-std::numeric_limits<float>::infinity()));
  CHECK(stored(std::nan("")) == stored(std::nanf("")));
  for (const double value : {halfway_past, -halfway_past, 2e300}) {
    const std::vector values{1.0, value};
    CHECK_CONTAINS(error_of([&] { stored(values); }), "the feature \"x\" has the value");
    CHECK_CONTAINS(error_of(from_tensors({{"x", Tensor(values)}}).cast("x", DType::float32)),
                   "float32 cannot hold");
  }
}

std::ptrdiff_t count_entries(const ScratchFolder& folder) {
  return std::distance(std::filesystem::directory_iterator(folder.path()), {});
}

TEST_CASE("NAME@N gives shards with indexes, and deals the records in turn") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(10);
  write_records(folder / "train@3", payloads, {});
  CHECK(count_entries(folder) == 6);
  CHECK(strings_of(read_rows(tfrecord(folder / "train@3", {.num_parallel_reads = 3}))) == payloads);
  CHECK(std::ranges::count(read_file(folder / "train-00002-of-00003.idx"), '\n') == 3);
  CHECK_CONTAINS(error_of([&] { RecordWriter(folder / "train@3"); }), "exists already");

  write_records(folder / "train@3", {"one"}, {.overwrite = true, .index = false});
  CHECK(count_entries(folder) == 3);
  write_records(folder / "z@2.tfrecord.gz", payloads, {.compression = Compression::gzip});
  CHECK(read_rows(tfrecord(folder / "z-00001-of-00002.tfrecord.gz")).size() == 5);
  CHECK(tfrecord(write_records(folder / "me@2x", payloads)).count() == 10);
  CHECK(count_entries(folder) == 6);
  for (const char* name : {"a@0", "a@10001", "a@99999999999999999999"}) {
    CHECK_CONTAINS(error_of([&] { RecordWriter(folder / name); }), "from 1 to 10,000 shards");
  }
}

TEST_CASE("if one shard cannot be written or named, none appears") {
  const ScratchFolder folder;
  RecordWriter beaten(folder / "a@4");
  beaten.write("ours");
  write_file(folder / "a-00001-of-00004", "another's");
  CHECK_CONTAINS(error_of([&] { beaten.close(); }), "exists already");
  CHECK(count_entries(folder) == 1);
  CHECK(read_file(folder / "a-00001-of-00004") == "another's");

  write_records(folder / "b@2", {"old", "older"});
  RecordWriter too_large(folder / "b@2", {.overwrite = true});
  too_large.write("small");
  too_large.write(std::string(5000, 'x'));
  {
    const FileSizeLimit limit(1000);
    CHECK_THROWS_AS(too_large.close(), Error);
  }
  CHECK(count_entries(folder) == 5);
  CHECK(strings_of(read_rows(tfrecord(folder / "b@2"))) == Payloads{"old", "older"});
}

TEST_CASE("many shards are written without keeping them open") {
  const ScratchFolder folder;
  const auto count_open = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const std::ptrdiff_t before = count_open();
  RecordWriter writer(folder / "a@20");
  Payloads payloads;
  for (int i = 0; i < 70; ++i) writer.write(payloads.emplace_back(1000 * i, static_cast<char>(i)));
  CHECK(count_open() <= before);
  writer.close();
  CHECK(strings_of(read_rows(tfrecord(folder / "a@20", {.num_parallel_reads = 20}))) == payloads);
}

TEST_CASE("a file has its name only once it is closed") {
  const ScratchFolder folder;
  RecordWriter writer(folder / "data", {.index = true});
  writer.write(std::string(1'000'000, 'x'));
  writer.write("");
  CHECK_CONTAINS(error_of([&] { tfrecord(folder.path()); }),
                 "no data file");  // What a kill would leave.
  writer.close();
  writer.close();
  CHECK(read_rows(tfrecord(folder.path())).size() == 2);
  CHECK(read_file(folder / "data.idx") == "0 1000016\n1000016 16\n");
  CHECK_CONTAINS(error_of([&] { writer.write("late"); }), "the file is closed");
}

TEST_CASE("a forgotten close loses nothing, and an exception leaves nothing") {
  const ScratchFolder folder;
  const auto interrupted = [&] {
    RecordWriter writer(folder / "half");
    writer.write("first");
    throw std::range_error("source failed");
  };
  CHECK_THROWS_AS(interrupted(), std::range_error);
  CHECK(std::filesystem::is_empty(folder.path()));
  {
    RecordWriter writer(folder / "a");
    writer.write("first");
    writer = RecordWriter(folder / "b");
    writer.write("second");
  }
  CHECK(strings_of(read_rows(tfrecord(folder.path()))) == Payloads{"first", "second"});
}

TEST_CASE("nothing is overwritten without being asked") {
  const ScratchFolder folder;
  RecordWriter slower(folder / "data");
  write_records(folder / "data", {"old"}, {.index = true});
  CHECK_CONTAINS(error_of([&] { slower.close(); }), "exists already");
  CHECK_CONTAINS(error_of([&] { RecordWriter(folder / "data").close(); }), "exists already");
  CHECK(strings_of(read_rows(tfrecord(folder.path()))) == Payloads{"old"});

  write_records(folder / "data", {"new"}, {.overwrite = true});
  CHECK(strings_of(read_rows(tfrecord(folder.path()))) == Payloads{"new"});
  CHECK_FALSE(std::filesystem::exists(folder / "data.idx"));
}

TEST_CASE("a full disk keeps the old file") {
  const ScratchFolder folder;
  write_records(folder / "data", {"old"});
  RecordWriter writer(folder / "data", {.overwrite = true});
  std::string message;
  {
    const FileSizeLimit limit(1000);
    message = error_of([&] { writer.write(std::string(1'000'000, 'x')); });
  }
  CHECK_CONTAINS(message, "data: cannot write the file: File too large");
  CHECK_CONTAINS(error_of([&] { writer.close(); }), "an earlier write failed");
  CHECK(strings_of(read_rows(tfrecord(folder.path()))) == Payloads{"old"});
}

TEST_CASE("what is not a regular file is neither waited for nor replaced") {
  const ScratchFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_CONTAINS(error_of([&] { tfrecord(folder / "pipe"); }), "pipe: this is not a regular file");
  CHECK_CONTAINS(error_of([&] { write_records(folder / "pipe", {}); }), "only a regular file");
  CHECK_CONTAINS(error_of([&] { write_records(folder / "no/folder", {}); }),
                 "cannot create the file");
}

}  // namespace
}  // namespace headrace::testing

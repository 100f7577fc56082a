#include "record/framing/index.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "record/framing/reader.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

Payloads by_number(const Dataset& records) {
  Payloads payloads;
  for (std::int64_t i = 0; i < records.count(); ++i)
    payloads.push_back(records.at(i)[0].item<std::string>());
  return payloads;
}

TEST_CASE("records can be had by number, with an index or without") {
  const ScratchFolder folder;
  write_records(folder / "a", {"one", std::string(100'000, '2'), ""}, {.index = true});
  write_records(folder / "b", {});
  write_records(folder / "c", {std::string(300'000, '4'), "five"});
  CHECK(read_index(SourceFile(folder / "a")) == build_index(SourceFile(folder / "a")));
  const Dataset records = tfrecord(folder.path());
  CHECK(by_number(records) == strings_of(read_rows(records)));
  CHECK(records.at(4).origin().offset == 300'016);
  CHECK_CONTAINS(error_of([&] { records.at(5); }), "no element 5: the dataset has 5");
  CHECK(std::ranges::is_permutation(strings_of(check_dataset(records.global_shuffle())),
                                    by_number(records)));
}

TEST_CASE("an index that does not fit is noticed, and never gives wrong data") {
  const ScratchFolder folder;
  const std::string path =
      write_records(folder / "data", {"a", "bb", "ccc", "d", "e", "f", "g"}, {.index = true});
  const std::string index = read_file(index_path(path));
  const auto replace_behind_its_back = [&](const Payloads& payloads) {
    write_records(path, payloads);
    write_file(index_path(path), index);
    return payloads;
  };
  SUBCASE("a longer file") {
    const Payloads payloads = replace_behind_its_back(numbered_examples(9));
    CHECK(by_number(tfrecord(path)) == payloads);
  }
  SUBCASE("the same size in other records") {
    const Payloads payloads = replace_behind_its_back({"bb", "ccc", "d", "e", "f", "g", "a"});
    CHECK(by_number(tfrecord(path)) == payloads);
  }
  SUBCASE("a change between the headers that are checked beforehand") {
    replace_behind_its_back({"a", "ccc", "bb", "d", "e", "f", "g"});
    CHECK_CONTAINS(error_of([&] { by_number(tfrecord(path)); }), "the index does not fit the file");
  }
  SUBCASE("text that is no index") {
    write_file(index_path(path), "0 17\nseventeen");
    CHECK(tfrecord(path).count() == 7);
    CHECK(read_rows(tfrecord(path)).size() == 7);
  }
}

TEST_CASE("an index with Windows line ends or tabs is as good") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "data", {"a", "bb"});
  write_file(index_path(path), "0\t17\r\n17 18\r\n\r\n");
  CHECK(read_index(SourceFile(path)) == Offsets{0, 17, 35});
}

TEST_CASE("an index that arrived before its file is used") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "data", {"a", "bb"}, {.index = true});
  std::filesystem::last_write_time(index_path(path),
                                   std::filesystem::last_write_time(path) - std::chrono::hours(1));
  CHECK(read_index(SourceFile(path)) == Offsets{0, 17, 35});
}

TEST_CASE("the index catches a cut exactly between records") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "data", {"a", "bb", "ccc"}, {.index = true});
  std::filesystem::resize_file(path, 17);
  const std::string expected =
      "record 1 at byte 17: the file is truncated between two records: its index lists 2 more";
  CHECK_CONTAINS(error_of(tfrecord(path)), expected);
  CHECK_CONTAINS(error_of([&] { tfrecord(path).count(); }), expected);
}

TEST_CASE("random access says how to make a compressed file seekable") {
  const ScratchFolder folder;
  write_records(folder / "data.gz", {"a"}, {.compression = Compression::gzip});
  CHECK_CONTAINS(error_of(tfrecord(folder.path()).global_shuffle()),
                 "data.gz: a compressed file can only be read from its start");
}

TEST_CASE("a damaged payload costs a global shuffle that record alone") {
  const ScratchFolder folder;
  std::string bytes = read_file(write_records(folder / "data", {"a", "b", "c"}));
  bytes[17 + 12] = 'x';
  write_file(folder / "data", bytes);
  const Dataset shuffled = tfrecord(folder.path()).global_shuffle();
  CHECK_CONTAINS(error_of(shuffled), "record 1 at byte 17: the payload fails its checksum");
  CHECK(std::ranges::is_permutation(strings_of(check_dataset(ignoring_errors(shuffled))),
                                    Payloads{"a", "c"}));
}

TEST_CASE("10,000 shards need few open files") {
  const ScratchFolder folder;
  const std::string shard = write_records(folder / ".shard", {"record"});
  for (int i = 0; i < 10'000; ++i)
    std::filesystem::create_hard_link(shard, folder / fmt::format("data-{:05}-of-10000", i));
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{128, before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &few) == 0);
  Pipeline run =
      tfrecord(folder / "data@10000").global_shuffle().batch(10'000).iterate({.threads = 4});
  CHECK(read_rows(run, 1).at(0)[0].size() == 10'000);
  CHECK(run.save().size() < 200);
  setrlimit(RLIMIT_NOFILE, &before);
}

}  // namespace
}  // namespace headrace::testing

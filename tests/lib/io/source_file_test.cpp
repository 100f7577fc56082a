#include "lib/io/source_file.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "lib/base/checksum.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

void overwrite_in_place(const std::string& path, std::int64_t offset, std::string_view bytes) {
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(offset) << bytes;
}

TEST_CASE("a file that has changed in any way does not open") {
  const ScratchFolder folder;
  const std::string path = folder / "a";
  write_file(path, "0123456789");
  const SourceFile file(path);
  std::string expected;
  SUBCASE("rewritten at once, at the same size") {
    overwrite_in_place(path, 3, "x");
    expected = "it was modified";
  }
  SUBCASE("replaced by one of the same size and date") {
    write_file(folder / "b", "9876543210");
    std::filesystem::last_write_time(folder / "b", std::filesystem::last_write_time(path));
    std::filesystem::rename(folder / "b", path);
    expected = "it was replaced";
  }
  SUBCASE("cut") {
    std::filesystem::resize_file(path, 4);
    expected = "it was cut short";
  }
  SUBCASE("deleted") {
    std::filesystem::remove(path);
    expected = "No such file";
  }
  CHECK_THROWS_AS(file.open(), StorageError);
  CHECK_CONTAINS(error_of([&] { file.open(); }), expected);
  CHECK(file.size() == 10);
}

TEST_CASE("new links and permissions are no change, and an open file outlasts its name") {
  const ScratchFolder folder;
  write_file(folder / "a", "old");
  const SourceFile file(folder / "a");
  std::filesystem::create_hard_link(folder / "a", folder / "backup");
  REQUIRE(chmod(file.path().c_str(), 0400) == 0);
  const std::unique_ptr<File> open = file.open();
  write_file(folder / "b", "new");
  std::filesystem::rename(folder / "b", folder / "a");
  CHECK(read_part(*open, 0, 100) == "old");
  CHECK_NOTHROW(open->check_unchanged());
}

TEST_CASE("a change under a reader is an error that ignore_errors does not skip") {
  const ScratchFolder folder;
  Payloads payloads(4000, std::string(2000, 'x'));
  Random random(1);
  for (std::string& payload : payloads) {
    for (std::size_t i = 0; i < payload.size(); i += 2) payload[i] = "abcdefgh"[random.below(8)];
  }
  for (const Compression compression : {Compression::none, Compression::gzip}) {
    for (const bool cuts : {false, true}) {
      const std::string path =
          write_records(folder / "a", payloads, {.compression = compression, .overwrite = true});
      Pipeline run = ignoring_errors(tfrecord(path)).iterate({.threads = 1, .read_ahead_bytes = 0});
      read_rows(run, 1);
      const auto late = static_cast<std::int64_t>(std::filesystem::file_size(path)) - 5000;
      cuts ? std::filesystem::resize_file(path, late) : overwrite_in_place(path, late, "garbage");
      CHECK_CONTAINS(error_of([&] { read_rows(run); }), "the file changed");
    }
  }
}

TEST_CASE("a file that a user's function cannot find is no row's fault") {
  const ScratchFolder folder;
  for (const std::string& path : {folder / "absent", folder / "a-*", folder.path()}) {
    const auto open = [path](const Element& /*row*/) { return tfrecord(path); };
    CHECK_CONTAINS(error_of(ignoring_errors(range(3).interleave(open, 2))), path);
  }
}

TEST_CASE("a name is stored once, and outlasts its file") {
  const ScratchFolder folder;
  write_file(folder / "a", "bytes");
  const std::string* name = &SourceFile(folder / "a").name();
  CHECK(*name == folder / "a");
  CHECK(&SourceFile(folder / "a").name() == name);
}

TEST_CASE("a sample checksum covers a small dataset whole, and a large one throughout") {
  const ScratchFolder folder;
  std::string bytes(100'000, 0);
  Random random(3);
  for (char& byte : bytes) byte = static_cast<char>(random.bits());
  const auto checksum = [&](const std::string& content, std::size_t files) {
    return sample_checksum(SourceFile(write_settled_file(folder / "a", content)), files);
  };
  // Saved positions hold these, so the recipe is spelt out here.
  const std::uint32_t of_size = crc32c("100000");
  CHECK(checksum(bytes, 1) == crc32c(bytes, of_size));
  CHECK(checksum(bytes, 100) == crc32c(bytes, of_size));
  const std::string samples =
      bytes.substr(0, 1024) + bytes.substr(49'488, 1024) + bytes.substr(98'976);
  CHECK(checksum(bytes, 10'000) == crc32c(samples, of_size));
  CHECK(checksum("", 1) == crc32c("0"));

  std::string large;
  large.resize(40'000'000, 'x');
  const std::uint32_t before = checksum(large, 1);
  large.replace(23'456'789, 100'000, 100'000, 'y');
  CHECK(checksum(large, 1) != before);
}

TEST_CASE("of several files that fail, the first is named") {
  const ScratchFolder folder;
  write_file(folder / "a", "bytes");
  const std::vector<SourceFile> files(500, SourceFile(folder / "a"));
  const auto fail_late = [](std::size_t number) {
    if (number >= 300) throw Error(std::to_string(number));
  };
  CHECK(error_of([&] { for_each_file(files, fail_late); }) == "300");
}

}  // namespace
}  // namespace headrace::testing

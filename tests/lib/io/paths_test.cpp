#include "lib/io/paths.hpp"

#include <unistd.h>

#include <cstdio>

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using FileNames = std::vector<std::string>;

struct Folder : ScratchFolder {
  Folder(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) write_file(*this / name, "bytes");
  }

  FileNames find(FileNames patterns, Sidecars sidecars = Sidecars::all) const {
    for (std::string& pattern : patterns) pattern = *this / pattern;
    FileNames found;
    for (const SourceFile& file : find_files(patterns, sidecars)) {
      found.push_back(file.path().substr(path().size() + 1));
    }
    return found;
  }
};

TEST_CASE("a folder is its own data files, in name order") {
  const Folder folder{"b",           "a.gz",      "b.idx",     "notes.md",
                      "classes.txt", "info.json", ".DS_Store", "valid/c"};
  CHECK(folder.find({""}) == FileNames{"a.gz", "b"});
  CHECK(folder.find({"*"}) == FileNames{"a.gz", "b"});
  CHECK(folder.find({"*.txt", "b.idx", "*/c"}) == FileNames{"classes.txt", "b.idx", "valid/c"});
  CHECK(folder.find({""}, Sidecars::indexes) ==
        FileNames{"a.gz", "b", "classes.txt", "info.json", "notes.md"});
  CHECK_CONTAINS(error_of([] { Folder{"train/a", "valid/a"}.find({""}); }),
                 "Subfolders are not searched");
}

TEST_CASE("a real name is never taken for a pattern") {
  CHECK(Folder{"a[1]", "a1", "me@2"}.find({"a[1]", "me@2", "a1"}) ==
        FileNames{"a[1]", "me@2", "a1"});
}

TEST_CASE("one of two patterns that matches nothing is named") {
  CHECK_CONTAINS(error_of([] { Folder{"a"}.find(std::vector<std::string>{"a*", "tarin-*"}); }),
                 "tarin-*: no file matches this");
  CHECK_CONTAINS(error_of([] { Folder{"a"}.find({"b"}); }), "b: there is no such file or folder");
  CHECK_CONTAINS(error_of([] { find_files({}); }), "the list of paths is empty");
}

TEST_CASE("name@N finds its shards, with any extension") {
  const Folder folder{"x-00001-of-00002.rec", "x-00000-of-00002.rec", "x-00000-of-00002.rec.idx",
                      "x-00000-of-00001",     "y-00000-of-00001.rec", "y-00000-of-00001.gz",
                      "x-y-00000-of-00002"};
  CHECK(folder.find({"x@2", "x@1"}) ==
        FileNames{"x-00000-of-00002.rec", "x-00001-of-00002.rec", "x-00000-of-00001"});
  CHECK(folder.find({"y@1.gz"}) == FileNames{"y-00000-of-00001.gz"});
  CHECK_CONTAINS(error_of([&] { folder.find({"y@1"}); }), R"(end in ".gz" and ".rec")");
  CHECK_CONTAINS(error_of([&] { folder.find({"x@3"}); }), "x@3: no file matches");
}

TEST_CASE("a missing shard is named") {
  const Folder folder{"data-00000-of-00003.tfrecord", "data-00002-of-00003.tfrecord"};
  for (const char* pattern : {"", "data@3", "data-*", "*.tfrecord", "data-0000[01]-*"}) {
    CHECK_CONTAINS(error_of([&] { folder.find({pattern}); }),
                   "data-00001-of-00003.tfrecord: this shard is missing");
  }
  CHECK(folder.find({"data-0000[!1]-*"}).size() == 2);
  CHECK(folder.find({"data-00000-of-00003.tfrecord", "data-00002-*"}).size() == 2);
  CHECK_CONTAINS(error_of([] { Folder{"part_000-of-002"}.find({"part*"}); }),
                 "part_001-of-002: this shard is missing");
  CHECK(Folder{"a-00001-of-00002", "a-00002-of-00002"}.find({""}).size() == 2);
}

TEST_CASE("a glob is not blamed for shards that it could not match, or that lie elsewhere") {
  const Folder from_one{"a-001-of-003", "a-002-of-003", "a-003-of-003"};
  CHECK(from_one.find({"a-00[0-2]-*"}).size() == 2);
  CHECK(Folder{"t-00000-of-00002-9f.pq", "t-00001-of-00002-3c.pq"}.find({"t-*"}).size() == 2);
  CHECK(Folder{"disk0/a-000-of-002", "disk1/a-001-of-002"}.find({"*/a-*"}).size() == 2);
  const Folder languages{"de/a-000-of-002", "en/a-000-of-002", "en/a-001-of-002"};
  CHECK_CONTAINS(error_of([&] { languages.find({"*/a-*"}); }), "de/a-001-of-002: this shard");
  CHECK(Folder{"page-3-of-9.png"}.find({"*.png"}).size() == 1);
}

TEST_CASE("other tools' side files are passed over, unless they are asked for") {
  const Folder folder{"part-0", "_SUCCESS",         "_started_42",  "LICENSE",
                      "README", "part-0.tfindex",   "part-0.index", "sub_$folder$",
                      ".crc",   "_temporary/part-1"};
  for (const char* pattern : {"", "*"}) CHECK(folder.find({pattern}) == FileNames{"part-0"});
  CHECK(folder.find({""}, Sidecars::indexes) == FileNames{"README", "part-0"});
  CHECK(folder.find({"_S*", "*.index", "LICENSE", "_temporary/*"}) ==
        FileNames{"_SUCCESS", "part-0.index", "LICENSE", "_temporary/part-1"});
  CHECK_CONTAINS(error_of([&] { folder.find({"*/part-*"}); }), "no file matches");
  CHECK_CONTAINS(error_of([] { Folder{"_SUCCESS", "day=1/part-0"}.find({""}); }), "no data file");
  CHECK(Folder{"_DSC0001.JPG", "DSC0002.JPG"}.find({"*.JPG"}).size() == 2);
}

TEST_CASE("a folder of several datasets is refused, and the globs that it names work") {
  const Folder splits{"m-dev.rec-00000-of-00001", "m-fit.rec-00000-of-00002",
                      "m-fit.rec-00001-of-00002"};
  CHECK_CONTAINS(error_of([&] { splits.find({""}); }),
                 R"(sets of shards: "m-dev.rec-*-of-00001" and "m-fit.rec-*-of-00002")");
  CHECK(splits.find({"m-fit.rec-*-of-00002"}).size() == 2);
  CHECK(splits.find({"*"}).size() == 3);

  const Folder twice{"a-000-of-001", "a-000-of-002", "a-001-of-002"};
  for (const char* pattern : {"", "a-*"}) {
    CHECK_CONTAINS(error_of([&] { twice.find({pattern}); }), R"("a-*-of-001" and "a-*-of-002")");
  }
  CHECK(twice.find({"a-*-of-001", "a-*-of-002"}).size() == 3);

  CHECK_CONTAINS(error_of([] { Folder{"Train_1.rec", "Train_2.rec", "val.rec"}.find({""}); }),
                 R"(several splits, as in "Train_1.rec" and "val.rec")");
  CHECK(Folder{"bus.jpg", "test.jpg", "train.jpg"}.find({""}).size() == 3);
}

std::string standard_error_of(const std::function<void()>& action) {
  const ScratchFolder folder;
  const int before = dup(STDERR_FILENO);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen((folder / "log").c_str(), "w"),
                                                   std::fclose);
  dup2(fileno(file.get()), STDERR_FILENO);
  action();
  dup2(before, STDERR_FILENO);
  close(before);
  return read_file(folder / "log");
}

TEST_CASE("a shard of 0 bytes is reported once, and is an error if it should be compressed") {
  const Folder folder{"part-0"};
  for (const char* name : {"part-1", "part-2", "part-2.idx"}) write_file(folder / name, "");
  const auto find_all = [&] { CHECK(folder.find({""}).size() == 3); };
  const std::string warning = standard_error_of(find_all);
  CHECK_CONTAINS(warning, "this file has 0 bytes");
  CHECK_CONTAINS(warning, "part-1");
  CHECK(standard_error_of(find_all).empty());
  write_file(folder / "part-3.GZ", "");
  CHECK_CONTAINS(error_of([&] { folder.find({""}); }), "part-3.GZ: the file has 0 bytes");
}

}  // namespace
}  // namespace headrace::testing

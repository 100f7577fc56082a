#include "lib/io/paths.hpp"

#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

using FileNames = std::vector<std::string>;

struct Folder : ScratchFolder {
  Folder(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) write_file(*this / name, "");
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
  for (const char* pattern : {"", "data@3"}) {
    CHECK_CONTAINS(error_of([&] { folder.find({pattern}); }),
                   "data-00001-of-00003.tfrecord: this shard is missing");
  }
  CHECK(folder.find({"data-*"}).size() == 2);
  CHECK(Folder{"a-00001-of-00002", "a-00002-of-00002"}.find({""}).size() == 2);
}

}  // namespace
}  // namespace headrace::testing

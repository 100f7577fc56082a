#include <zlib.h>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

struct Shards : ScratchFolder {
  Shards() {
    write_records(*this / "a", numbered_examples(3, 10));
    write_records(*this / "b", {});
    write_records(*this / "c", numbered_examples(5, 20), {.compression = Compression::gzip});
    write_records(*this / "d", numbered_examples(2, 30), {.compression = Compression::zlib});
  }
};

Payloads lines_of(const std::string& bytes) {
  const ScratchFolder folder;
  write_file(folder / "lines.txt", bytes);
  return strings_of(check_dataset(text_lines(folder.path())));
}

TEST_CASE("files are read in turn, whatever their compression") {
  const Shards shards;
  CHECK(integers(check_dataset(parse_ids(tfrecord(shards.path()))), "id") ==
        Integers{10, 11, 12, 20, 21, 22, 23, 24, 30, 31});
  CHECK(integers(read_rows(parse_ids(tfrecord({shards / "d", shards / "a"}))), "id") ==
        Integers{30, 31, 10, 11, 12});
  CHECK(read_rows(tfrecord(std::vector{std::filesystem::path(shards / "a")})).size() == 3);
}

TEST_CASE("several files at once take turns by row") {
  const Shards shards;
  const Rows rows = check_dataset(tfrecord(shards.path(), {.num_parallel_reads = 3}));
  CHECK(integers(read_rows(parse_ids(from_tensor_slices(Tensor(strings_of(rows))))), "id") ==
        Integers{10, 20, 11, 30, 21, 12, 31, 22, 23, 24});
  const auto open = [](const Element& file) { return tfrecord(file["path"].item<std::string>()); };
  CHECK(check_dataset(list_files(shards.path()).interleave(open, 3)) == rows);
}

TEST_CASE("rows of any size resume and keep their origins, across the readers' blocks") {
  const ScratchFolder folder;
  Payloads payloads;
  for (const std::size_t size : {0, 20'000, 5, 20'000, 40'000, 40'000, 7, 0}) {
    payloads.emplace_back(size, static_cast<char>('a' + payloads.size()));
  }
  const Rows rows = check_dataset(tfrecord(write_records(folder / "data", payloads)));
  CHECK(strings_of(rows) == payloads);
  std::int64_t offset = 0;
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    CHECK(rows[i].origin().record == i);
    CHECK(rows[i].origin().offset == offset);
    offset += std::ssize(payloads[i]) + 16;
  }
}

TEST_CASE("a file that goes missing is named, and cannot be ignored") {
  const Shards shards;
  const Dataset records = tfrecord(shards.path());
  std::filesystem::remove(shards / "c");
  CHECK(error_of(ignoring_errors(records)) ==
        "storage: " + shards / "c" + ": cannot open the file: No such file or directory.");
  CHECK(read_rows(records.take(3)).size() == 3);
}

TEST_CASE("text lines are the same however the file was saved") {
  const Payloads lines{"one", "", " t\tw\u00f6 "};
  CHECK(lines_of("one\n\n t\tw\u00f6 \n") == lines);
  CHECK(lines_of("\ufeffone\r\n\r\n t\tw\u00f6 ") == lines);
  CHECK(lines_of("one\r\r t\tw\u00f6 \r") == lines);
  CHECK(lines_of("").empty());
  CHECK(lines_of("x^ starts like zlib").size() == 1);
  CHECK(lines_of(std::string(4095, 'x') + "\r\n" + std::string(600'000, 'y')) ==
        Payloads{std::string(4095, 'x'), std::string(600'000, 'y')});
  CHECK_CONTAINS(error_of([] { lines_of(std::string("\xff\xfeo\0n\0", 6)); }),
                 "the file is UTF-16. Save it as UTF-8");
}

TEST_CASE("gzipped text is read, and its truncation noticed") {
  const ScratchFolder folder;
  const std::string path = folder / "lines.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, "one\ntwo\n");
  gzclose(file);
  CHECK(strings_of(check_dataset(text_lines(path))) == Payloads{"one", "two"});
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 2);
  CHECK_CONTAINS(error_of(text_lines(path)),
                 "record 2 at byte 8: the compressed stream is truncated");
}

}  // namespace
}  // namespace headrace::testing

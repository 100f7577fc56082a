// A program of its own, because it replaces operator new to see what the library allocates.

#include <malloc.h>
#include <zlib.h>

#include <atomic>
#include <cstdlib>

#include "record/framing/frame.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace {

std::atomic<std::int64_t> allocations = 0;
std::atomic<std::int64_t> live_bytes = 0;
std::atomic<std::int64_t> peak_bytes = 0;

}  // namespace

void* operator new(std::size_t size) {
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  ++allocations;
  const std::int64_t live = live_bytes += static_cast<std::int64_t>(malloc_usable_size(memory));
  if (live > peak_bytes) peak_bytes = live;
  return memory;
}

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return operator new(size);
}

void operator delete(void* memory) noexcept {
  live_bytes -= static_cast<std::int64_t>(malloc_usable_size(memory));
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace headrace::testing {
namespace {

constexpr std::int64_t megabyte = 1'000'000;

/// The most memory that reading all of `dataset` takes.
std::int64_t peak_of(const Dataset& dataset,
                     const IterateOptions& options = {.seed = 1, .threads = 2}) {
  const std::int64_t before = peak_bytes = live_bytes.load();
  REQUIRE(std::ranges::distance(dataset.iterate(options)) > 0);
  return peak_bytes - before;
}

/// Mostly 1 KB, and one in a hundred 100 KB, which recycled buffers would all drift up to.
std::string write_uneven_records(const std::string& path, std::int64_t count) {
  RecordWriter writer(path);
  for (std::int64_t id = 0; id < count; ++id) {
    writer.write(
        Example().set("id", id).set("data", std::string(id % 100 == 0 ? 100'000 : 1000, 'x')));
  }
  writer.close();
  return path;
}

Dataset uneven_batches(const Dataset& records) {
  return records.shuffle(1000)
      .parse_example({{"data", fixed<std::string>()}})
      .decode_raw("data", DType::uint8)
      .bucket_by_sequence_length("data", {2000}, {32, 2})
      .prefetch();
}

TEST_CASE("memory stays flat over 20 epochs, and at 10 times the data") {
  const ScratchFolder folder;
  const Dataset small = tfrecord(write_uneven_records(folder / "small", 3000));
  const Dataset large = tfrecord(write_uneven_records(folder / "large", 30'000));
  // How far the stages happen to read ahead varies from run to run, so that is kept small.
  const IterateOptions options{.seed = 1, .threads = 2, .read_ahead_bytes = 200'000};
  const std::int64_t once = peak_of(uneven_batches(small), options);
  for (const Dataset& longer : {uneven_batches(small).repeat(20), uneven_batches(small.repeat(20)),
                                uneven_batches(large)}) {
    CHECK(peak_of(longer, options) < once + 8 * megabyte);
  }
  CHECK(peak_of(uneven_batches(large)) < 64 * megabyte);
}

TEST_CASE("large results do not drift back into the shuffle buffer") {
  // If they did, its 500 slots would come to hold 100 MB.
  const auto enlarge = [](Element& row) { row["0"] = Tensor(DType::uint8, {200'000}); };
  CHECK(peak_of(range(2000).shuffle(500).map(enlarge).batch(2)) < 40 * megabyte);

  // Nor into the jobs that read small elements by index.
  const Dataset by_index = range(2000).cast("0", DType::int32).global_shuffle();
  CHECK(peak_of(by_index.map(enlarge).batch(2)) < 40 * megabyte);
}

TEST_CASE("a row in a shuffle costs under 100 bytes beyond its own") {
  constexpr std::int64_t rows = 1 << 15;
  const ScratchFolder folder;
  const Dataset records = tfrecord(write_records(folder / "a", numbered_examples(rows, 1000)));
  const IterateOptions options{.seed = 1, .threads = 1, .read_ahead_bytes = 50'000};
  const std::int64_t record_bytes = std::ssize(read_file(folder / "a")) / rows - 16;
  // While it grows, the old slots and the new stand side by side.
  CHECK(peak_of(records.shuffle(rows), options) < rows * (record_bytes + 100 + 32));
  CHECK(peak_of(parse_ids(records).shuffle(rows), options) < rows * (8 + 100 + 32));
}

TEST_CASE("records past the read-ahead budget are held a few at a time, on any number of threads") {
  constexpr std::int64_t size = 4 * megabyte;
  const ScratchFolder folder;
  const Payloads payloads(20, Example().set("data", std::string(size, 'x')).serialize());
  const Dataset records = tfrecord(write_records(folder / "a", payloads));
  for (const Dataset& source : {records, records.global_shuffle()}) {
    const Dataset rows = source.parse_example({{"data", fixed<std::string>()}}).prefetch();
    CHECK(peak_of(rows, {.seed = 1, .threads = 16, .read_ahead_bytes = size / 2}) < 7 * size);
  }
}

TEST_CASE("the steady state allocates nothing for each row") {
  const ScratchFolder folder;
  Payloads payloads;
  for (std::int64_t id = 0; id < 5000; ++id)
    payloads.push_back(
        Example().set("id", id).set("tokens", Integers(8 + id % 57, id)).serialize());
  const Dataset batches =
      tfrecord(std::vector(80, write_records(folder / "data", payloads)))
          .shuffle(1000)
          .parse_example({{"id", fixed<std::int64_t>()}, {"tokens", varlen<std::int64_t>()}})
          .padded_batch(250)
          .prefetch();
  Pipeline run = batches.iterate({.seed = 1, .threads = 2});
  Element batch;
  for (int i = 0; i < 1200; ++i) REQUIRE(run.next(batch));
  const std::int64_t before = allocations;
  std::int64_t rows = 0;
  while (run.next(batch)) rows += batch["id"].shape()[0];
  REQUIRE(rows == 100'000);
  // Opening each of the last 20 files takes a few dozen.
  CHECK(allocations - before < rows / 25);
}

TEST_CASE("a length that a file does not have is never allocated") {
  const ScratchFolder folder;
  for (const unsigned power : {30U, 40U}) {
    const std::string header(make_header(std::uint64_t{1} << power).data(), header_size);
    write_file(folder / "plain", header);
    gzFile file = gzopen((folder / "gzip").c_str(), "wb");
    gzwrite(file, header.data(), header_size);
    gzclose(file);
    CHECK(peak_of(ignoring_errors(tfrecord(folder.path()))
                      .concatenate(from_tensors({{"record", ""}}))) < megabyte);
  }
}

}  // namespace
}  // namespace headrace::testing

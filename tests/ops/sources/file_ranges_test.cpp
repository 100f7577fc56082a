// A plain file is read in ranges, each of which guesses where its first record is. A compressed
// one goes through the reader alone, so it has the right answer.

#include <zlib.h>

#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

/// Each row's or error's number, offset and bytes.
std::vector<std::string> trace_of(const std::string& path, int threads) {
  std::vector<std::string> trace;
  const auto place = [](const Origin& origin) {
    return std::to_string(origin.record) + " at " + std::to_string(origin.offset);
  };
  const auto note = [&](const DataError& error) { trace.push_back(place(error.origin())); };
  const Dataset rows = tfrecord(path).ignore_errors({.max_errors = INT64_MAX, .on_error = note});
  for (const Element& row : rows.iterate({.threads = threads})) {
    trace.push_back(place(row.origin()) + ": " + row[0].item<std::string>());
  }
  return trace;
}

/// Small and large records, runs of zeros, and records that hold a TFRecord file themselves.
Payloads tricky_payloads(Random& random, const std::string& nested) {
  Payloads payloads;
  const std::int64_t usual = std::array{40, 3000, 90'000}.at(random.below(3));
  for (std::size_t total = 0; total < 1'200'000; total += payloads.back().size() + 16) {
    const std::int64_t kind = random.below(usual > 40 ? 12 : 900);
    const std::int64_t size = kind == 0 ? random.below(400'000) : random.below(usual);
    payloads.push_back(kind == 1 ? nested : std::string(size, static_cast<char>(random.below(3))));
  }
  return payloads;
}

TEST_CASE("ranges give the records and errors that reading in order does") {
  const ScratchFolder folder;
  const std::string nested = read_file(write_records(folder / "nested", numbered_examples(1500)));
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    INFO("seed ", seed);
    Random random(seed);
    const Payloads payloads = tricky_payloads(random, nested);
    std::string bytes = read_file(write_records(folder / "plain", payloads));
    CHECK((strings_of(read_rows(tfrecord(folder / "plain"))) == payloads));

    for (int flips = 0; flips < 5; ++flips) bytes[12 + random.below(std::ssize(bytes) - 12)] ^= 4;
    write_file(folder / "plain", bytes);
    gzFile file = gzopen((folder / "gzip").c_str(), "wb1");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    const std::vector<std::string> expected = trace_of(folder / "gzip", 1);
    CHECK((trace_of(folder / "plain", 1) == expected));
    CHECK((trace_of(folder / "plain", 8) == expected));
  }
}

TEST_CASE("a position from within any range resumes") {
  const ScratchFolder folder;
  Payloads payloads;
  for (int i = 0; i < 3000; ++i)
    payloads.push_back(std::to_string(i) + std::string(i % 400 == 9 ? 70'000 : 99, 'x'));
  const Dataset records = tfrecord(std::vector(2, write_records(folder / "a", payloads)));
  const Dataset sizes =
      records.map([](Element& row) { row[0] = std::stoi(row[0].item<std::string>()); });
  CHECK(check_dataset(sizes.batch(701)).size() == 9);
}

}  // namespace
}  // namespace headrace::testing

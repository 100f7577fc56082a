#include <fmt/format.h>

#include <filesystem>

#include "record/framing/line_reader.hpp"
#include "record/framing/reader.hpp"
#include "tests/record/framing/packing.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

struct Reading {
  std::vector<std::string> events;
  std::vector<DataError> faults;
  std::int64_t rows = 0;
  bool has_true_numbers = true;  // Each row's text starts with its own number.
};

template <class Reader>
Reading read_through(const SourceFile& file, bool reopens_at_faults) {
  Reading reading;
  for (std::optional<Reader> reader(file);;) {
    try {
      const std::optional<std::string_view> row = reader->next();
      if (!row) return reading;
      ++reading.rows;
      reading.has_true_numbers &= row->starts_with(fmt::format("{} ", reader->origin().record));
      reading.events.push_back(fmt::format("{} {}", reader->origin().record, *row));
    } catch (const DataError& fault) {
      REQUIRE(reading.faults.size() < 1000);
      reading.faults.push_back(fault);
      reading.events.emplace_back(fault.what());
      if (reopens_at_faults) reader.emplace(file, reader->next_record(), reader->next_offset());
    }
  }
}

/// Also checks that a new reader after each fault goes on just as the old one does.
template <class Reader = RecordReader>
Reading read_damaged(const std::string& path, std::string_view bytes) {
  const SourceFile file(write_settled_file(path, bytes));
  const Reading reading = read_through<Reader>(file, false);
  CHECK((read_through<Reader>(file, true).events == reading.events));
  return reading;
}

std::int64_t records_lost(const Reading& reading) {
  std::int64_t lost = 0;
  for (const DataError& fault : reading.faults) lost += fault.loss().records;
  return lost;
}

Payloads rows_of_any_size(int count) {
  Random random(5);
  Payloads rows;
  for (int i = 0; i < count; ++i) {
    rows.push_back(fmt::format("{} {:x>{}}", i, random.bits(), 20 + random.below(40)));
  }
  return rows;
}

TEST_CASE("with an index every loss is exact, and record numbers stay true") {
  const ScratchFolder folder;
  const std::string path = write_records(folder / "a", rows_of_any_size(200), {.index = true});
  const std::string whole = read_file(path);
  Random random(6);
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = whole;
    for (int place = 0; place < 2; ++place) {
      const std::size_t begin = random.below(std::ssize(bytes));
      const std::size_t size = std::min<std::size_t>(1 + random.below(900), bytes.size() - begin);
      bytes.replace(begin, size, size, trial % 2 == 0 ? '\0' : '?');
    }
    if (trial % 3 == 0) bytes.resize(1 + random.below(std::ssize(bytes)));
    const Reading reading = read_damaged(path, bytes);
    CAPTURE(trial);
    CHECK(reading.rows + records_lost(reading) == 200);
    CHECK(reading.has_true_numbers);
    for (const DataError& fault : reading.faults) CHECK(fault.loss().is_exact);
  }
}

TEST_CASE("without an index, one flipped byte costs exactly one record") {
  const ScratchFolder folder;
  const std::string whole = read_file(write_records(folder / "a", rows_of_any_size(3)));
  for (std::size_t byte = 0; byte < whole.size(); ++byte) {
    std::string bytes = whole;
    bytes[byte] ^= 4;
    const Reading reading = read_damaged(folder / "a", bytes);
    REQUIRE(reading.faults.size() == 1);
    CHECK(reading.faults[0].loss().is_exact);
    CHECK_CONTAINS(reading.faults[0].what(), "That costs 1 record.");
    CHECK(reading.has_true_numbers);
  }
}

TEST_CASE("without an index, a long loss is estimated from its bytes") {
  const ScratchFolder folder;
  const std::string whole = read_file(write_records(folder / "a", rows_of_any_size(2000)));
  const auto check_estimate = [&](const std::string& bytes, std::string_view cost) {
    const Reading reading = read_damaged(folder / "a", bytes);
    REQUIRE(reading.faults.size() == 1);
    CHECK_FALSE(reading.faults[0].loss().is_exact);
    CHECK_CONTAINS(reading.faults[0].what(), cost);
    CHECK(reading.rows + records_lost(reading) == doctest::Approx(2000).epsilon(0.03));
  };
  check_estimate(std::string(whole).replace(30'000, 50'000, 50'000, '\0'), "bytes, or about 8");
  check_estimate(whole.substr(0, 30'000) + std::string(whole.size() - 30'000, '\0'),
                 "That costs the rest of the file, or about 1,");

  const Reading cut = read_damaged(folder / "a", whole.substr(0, whole.size() - 9));
  CHECK_CONTAINS(cut.faults.at(0).what(), "the rest of the file, however long it was");
  CHECK_FALSE(cut.faults.at(0).loss().is_exact);
  CHECK(records_lost(read_damaged(folder / "a", std::string(500'000, '?'))) == 500);
}

TEST_CASE("a corrupt compressed stream costs about what its unread bytes hold") {
  const ScratchFolder folder;
  const Payloads rows = rows_of_any_size(3000);
  std::string text;
  for (const std::string& row : rows) text += row + '\n';
  const std::string records = read_file(write_records(folder / "a", rows));
  const auto spoilt = [](const std::string& plain, Compression compression) {
    std::string rest = packed(plain.substr(plain.size() / 3), compression);
    rest[0] = '?';
    return packed(plain.substr(0, plain.size() / 3), compression) + rest;
  };
  for (const Compression compression : {Compression::gzip, Compression::zlib}) {
    for (const Reading& reading :
         {read_damaged(folder / "a", spoilt(records, compression)),
          read_damaged<LineReader>(folder / "a", spoilt(text, compression))}) {
      REQUIRE(reading.faults.size() == 1);
      CHECK_CONTAINS(reading.faults[0].what(), "the rest of the file, or about");
      CHECK(reading.rows + records_lost(reading) == doctest::Approx(3000).epsilon(0.05));
    }
  }
}

TEST_CASE("a cut compressed stream is reported once, wherever a new reader takes over") {
  const ScratchFolder folder;
  const std::string records =
      packed(read_file(write_records(folder / "a", rows_of_any_size(3))), Compression::gzip);
  for (std::size_t size = 2; size < records.size(); ++size) {
    CHECK(read_damaged(folder / "a", records.substr(0, size)).faults.size() == 1);
  }
  const std::string text = packed("0 a\r\n1 b\n2 c", Compression::gzip);
  for (std::size_t size = 2; size < text.size(); ++size) {
    CHECK(read_damaged<LineReader>(folder / "a", text.substr(0, size)).faults.size() == 1);
  }

  // A reader that takes over after the last good record has yet to report it.
  const SourceFile file(write_settled_file(folder / "a", records.substr(0, records.size() - 1)));
  RecordReader reader(file);
  for (int i = 0; i < 3; ++i) reader.next();
  CHECK_THROWS_AS(RecordReader(file, 3, reader.next_offset()).next(), RecordFault);
}

}  // namespace
}  // namespace headrace::testing

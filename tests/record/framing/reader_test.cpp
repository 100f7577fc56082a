#include "record/framing/reader.hpp"

#include <algorithm>

#include "record/framing/frame.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

struct Salvage {
  Payloads payloads;
  std::vector<std::string> faults;
};

Salvage salvage(const ScratchFolder& folder, std::string_view bytes) {
  std::filesystem::remove(folder / "damaged");
  write_settled_file(folder / "damaged", bytes);
  Salvage found;
  RecordReader reader(SourceFile(folder / "damaged"));
  while (true) {
    try {
      const auto payload = reader.next();
      if (!payload) return found;
      found.payloads.emplace_back(*payload);
    } catch (const RecordFault& fault) {
      found.faults.emplace_back(fault.what());
    }
  }
}

std::string header_claiming(std::uint64_t length) {
  return {make_header(length).data(), header_size};
}

TEST_CASE("a file cut at any byte says truncated, unless the cut is between plain records") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(4);
  for (const Compression compression : {Compression::none, Compression::gzip, Compression::zlib}) {
    const std::string whole = read_file(
        write_records(folder / "whole", payloads, {.compression = compression, .overwrite = true}));
    int silent_cuts = 0;
    for (std::size_t size = 1; size < whole.size(); ++size) {
      const Salvage found = salvage(folder, whole.substr(0, size));
      CHECK(std::equal(found.payloads.begin(), found.payloads.end(), payloads.begin()));
      if (found.faults.empty()) ++silent_cuts;
      for (const std::string& fault : found.faults) CHECK_CONTAINS(fault, "truncated");
    }
    CHECK(silent_cuts == (compression == Compression::none ? 3 : 0));
  }
}

TEST_CASE("a flipped byte in a plain file costs its own record, and is reported once") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(4);
  const std::string whole = read_file(write_records(folder / "whole", payloads));
  std::size_t offset = 0;
  for (std::size_t record = 0; record < payloads.size(); ++record) {
    Payloads others = payloads;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(record));
    const std::size_t frame_size = payloads[record].size() + 16;
    for (std::size_t byte = offset; byte < offset + frame_size; ++byte) {
      std::string damaged = whole;
      damaged[byte] ^= 0x10;
      const Salvage found = salvage(folder, damaged);
      CHECK(found.payloads == others);
      REQUIRE(found.faults.size() == 1);
      CHECK_CONTAINS(found.faults[0], "damaged: record " + std::to_string(record) + " at byte " +
                                          std::to_string(offset) + ":");
    }
    offset += frame_size;
  }
}

TEST_CASE("a flipped byte in a gzip file never gives a wrong record, or a silent loss") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(4);
  const std::string whole =
      read_file(write_records(folder / "whole", payloads, {.compression = Compression::gzip}));
  for (std::size_t byte = 0; byte < whole.size(); ++byte) {
    std::string damaged = whole;
    damaged[byte] ^= 0x10;
    const Salvage found = salvage(folder, damaged);
    for (const std::string& payload : found.payloads)
      CHECK(std::ranges::count(payloads, payload) == 1);
    CHECK((found.payloads == payloads || !found.faults.empty()));
  }
}

TEST_CASE("large records, which several threads read, meet the same faults as any others") {
  const ScratchFolder folder;
  const Payloads payloads{std::string(40'000, 'a'), std::string(40'000, 'b'), "small",
                          std::string(40'000, 'c')};
  const std::string whole = read_file(write_records(folder / "whole", payloads));
  for (const std::size_t frame : {0, 40'016, 80'032, 80'053, 120'069}) {
    for (std::size_t byte = std::max<std::size_t>(frame, 6) - 6;
         byte < std::min(frame + 14, whole.size()); ++byte) {
      std::string flipped = whole;
      flipped[byte] ^= 0x10;
      for (const std::string& damaged : {flipped, whole.substr(0, byte)}) {
        const Salvage expected = salvage(folder, damaged);
        std::vector<std::string> faults;
        const auto note = [&](const DataError& error) { faults.emplace_back(error.what()); };
        const Dataset records = tfrecord(folder / "damaged").ignore_errors({.on_error = note});
        CHECK(strings_of(read_rows(records)) == expected.payloads);
        CHECK(faults == expected.faults);
      }
    }
  }
}

TEST_CASE("a damaged compressed file gives every record before the damage") {
  const ScratchFolder folder;
  const Payloads payloads = numbered_examples(20'000);
  const std::string whole =
      read_file(write_records(folder / "whole", payloads, {.compression = Compression::gzip}));
  const std::string first_half = whole.substr(0, whole.size() / 2);
  const Salvage cut = salvage(folder, first_half);
  const Salvage spoilt = salvage(folder, first_half + std::string(1000, '\xff'));
  REQUIRE(cut.payloads.size() > 9000);
  REQUIRE(spoilt.payloads.size() >= cut.payloads.size());
  CHECK(std::equal(cut.payloads.begin(), cut.payloads.end(), payloads.begin()));
  CHECK(std::equal(cut.payloads.begin(), cut.payloads.end(), spoilt.payloads.begin()));
}

TEST_CASE("the quick inflater finishes a sound file by itself, wherever its members start") {
  const ScratchFolder folder;
  for (const Compression compression : {Compression::gzip, Compression::zlib}) {
    Random random(2);
    std::string noise(3000, 0);
    for (char& byte : noise) byte = static_cast<char>(random.bits());
    const std::string plain = read_file(write_records(folder / "member", {noise}));
    const std::string member = read_file(
        write_records(folder / "member", {noise}, {.compression = compression, .overwrite = true}));
    std::string joined;
    std::string expected;
    for (int i = 0; i < 200; ++i) {
      joined += member;
      expected += plain;
    }
    write_file(folder / "joined", joined);
    const std::unique_ptr<File> file = SourceFile(folder / "joined").open();
    QuickInflater inflater(*file, compression);
    std::string inflated(expected.size() + 1, 0);
    inflated.resize(inflater.read(inflated));
    CHECK((inflated == expected));
    CHECK(inflater.is_done());
  }
}

TEST_CASE("a copy from before a compressed stream's start gives no bytes") {
  const ScratchFolder folder;
  // Three bytes, and then a copy from further back than they go.
  write_file(folder / "spoilt", "\x78\x9c\x4b\x4c\x32\xc0\x2b\x0f" + std::string(40, 0));
  const std::unique_ptr<File> file = SourceFile(folder / "spoilt").open();
  Inflater inflater(*file, Compression::zlib);
  std::string inflated(1000, 0);
  inflated.resize(inflater.read(inflated));
  CHECK(inflated == "ab0");
  CHECK(inflater.ending() == Ending::corrupt);
}

TEST_CASE("a header that claims a terabyte is refused") {
  const ScratchFolder folder;
  const Salvage found = salvage(folder, header_claiming(std::uint64_t{1} << 40U) + "xyz");
  REQUIRE(found.faults.size() == 1);
  CHECK_CONTAINS(found.faults[0], "its header claims 1099511627776 bytes");
}

TEST_CASE("headers nested in each other's payloads are not all searched") {
  constexpr std::uint64_t count = 20'000;
  std::string bytes;
  for (std::uint64_t i = 0; i < count; ++i) bytes += header_claiming((count - i) * header_size);
  const ScratchFolder folder;
  CHECK(salvage(folder, bytes + std::string(100, 'x')).faults.size() < 20);
}

TEST_CASE("a plain file that starts like gzip or zlib is plain") {
  const ScratchFolder folder;
  for (const std::size_t length : {0x8b1f, 0x088b1f, 0x9c78}) {
    const Payloads payloads{std::string(length, 'x'), "", "last"};
    CHECK(strings_of(read_rows(tfrecord(write_records(folder / "data.gz", payloads)))) == payloads);
  }
}

TEST_CASE("gzip files that were joined read as one") {
  const ScratchFolder folder;
  std::string joined;
  for (const Payloads& member :
       {Payloads{}, Payloads{"a"}, Payloads{}, Payloads{std::string(900'000, 'b')}}) {
    joined += read_file(write_records(folder / "member", member,
                                      {.compression = Compression::gzip, .overwrite = true}));
  }
  const Salvage found = salvage(folder, joined);
  CHECK(found.payloads == Payloads{"a", std::string(900'000, 'b')});
  CHECK(found.faults.empty());
}

}  // namespace
}  // namespace headrace::testing

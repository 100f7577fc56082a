#include <zlib.h>

#include "record/framing/line_reader.hpp"
#include "tests/record/framing/packing.hpp"
#include "tests/support/files.hpp"
#include "tests/support/records.hpp"

namespace headrace::testing {
namespace {

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(hex.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

Payloads lines_in_bytes(const ScratchFolder& folder, std::string_view bytes) {
  LineReader reader{SourceFile(write_settled_file(folder / "lines", bytes))};
  Payloads lines;
  while (const std::optional<std::string_view> line = reader.next()) lines.emplace_back(*line);
  return lines;
}

TEST_CASE("a file of another kind is named, and is neither read nor skipped") {
  const std::string tar = "a.txt" + std::string(252, '\0') + from_hex("7573746172202000");
  // The first bytes that each format's own tool wrote.
  const std::vector<std::pair<std::string, std::string>> files{
      {from_hex("28b52ffd04584100006f6e650a74776f0ae6a60e"), "zstd -dc"},
      {from_hex("425a6839314159265359a7142b77000002c18000"), "bzip2 -dc"},
      {from_hex("fd377a585a000004e6d6b4460200210116000000"), "xz -dc"},
      {from_hex("04224d186440a7080000806f6e650a74776f0a00"), "lz4 -dc"},
      {from_hex("ff060000734e61507059010c000031e4ccc96f6e"), "with Snappy"},
      {from_hex("000000080000000a081c6f6e650a74776f0a"), "Hadoop's Snappy"},
      {from_hex("0001000000000cc6808004f0c964356433333736"), "Hadoop's Snappy"},
      {from_hex("83af70d10d884a3f000000000000000040000000"), "ArrayRecord"},
      {from_hex("89504e470d0a1a0a0000000d49484452"), "a PNG image"},
      {from_hex("ffd8ffe000104a46494600"), "a JPEG image"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"},
      {tar, "tar -xf"},
      {packed(tar, Compression::gzip), "tar -xf"},
      {packed(packed("one\n", Compression::gzip), Compression::gzip), "compressed twice"},
  };
  const ScratchFolder folder;
  for (const auto& [bytes, message] : files) {
    const std::string path = write_settled_file(folder / "data", bytes);
    CHECK_CONTAINS(error_of(ignoring_errors(tfrecord(path))), message);
    CHECK_CONTAINS(error_of(ignoring_errors(text_lines(path))), message);
    CHECK_CONTAINS(error_of([&] { tfrecord(path).count(); }), message);
  }
}

TEST_CASE("records are no text, but may hold any kind of file") {
  const ScratchFolder folder;
  const Payloads payloads{std::string(245, 'x') + from_hex("7573746172202000")};
  for (const Compression compression : {Compression::none, Compression::gzip, Compression::zlib}) {
    const std::string path =
        write_records(folder / "a", payloads, {.compression = compression, .overwrite = true});
    CHECK(strings_of(read_rows(tfrecord(path))) == payloads);
    CHECK_CONTAINS(error_of(ignoring_errors(text_lines(path))), "tfrecord() reads it");
  }
}

TEST_CASE("zlib text is read at every level and size, and text that starts like it stays text") {
  const ScratchFolder folder;
  Random random(4);
  for (int trial = 0; trial < 300; ++trial) {
    Payloads lines(trial % 3 == 0 ? trial * 5 : trial % 7);
    std::string text;
    for (std::string& line : lines) text += (line = std::to_string(random.bits())) + '\n';
    std::string bytes(compressBound(text.size()), 0);
    uLongf size = bytes.size();
    compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
              reinterpret_cast<const Bytef*>(text.data()), text.size(), trial % 10);
    CHECK(lines_in_bytes(folder, bytes.substr(0, size)) == lines);
  }
  for (const std::string line : {"x^2", "HK\x01Hong Kong\x01yes", "XG b\xe9ta", "80 days", "8O"}) {
    CHECK(lines_in_bytes(folder, line + "\nnext\n") == Payloads{line, "next"});
  }
}

}  // namespace
}  // namespace headrace::testing

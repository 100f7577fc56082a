// Index files. An input picks one of a few intact record files, and the rest of it is the index.

#include "record/framing/index.hpp"

#include <fmt/format.h>

#include <sstream>

#include <headrace/sources.hpp>
#include "record/framing/reader.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace headrace::fuzz {
namespace {

struct RecordFile {
  std::string path;
  std::vector<std::string> payloads;
  Offsets offsets{0};
};

RecordFile write_record_file(std::string_view name, const std::vector<std::string>& payloads) {
  RecordFile file{.path = scratch_path(name), .payloads = payloads};
  std::string bytes;
  for (const std::string& payload : payloads) {
    bytes += frame_of(payload);
    file.offsets.push_back(std::ssize(bytes));
  }
  testing::write_file(file.path, bytes);
  return file;
}

const std::vector<RecordFile>& record_files() {
  static const std::vector files{
      write_record_file("empty", {}),
      write_record_file("single", {"one"}),
      write_record_file("several", {"", "a", "bc", "def", "ghij", "", "k"}),
      // An index can point at intact frames that are not records.
      write_record_file("nested", {"a", frame_of("b") + frame_of("c"), "d", "e", "f"}),
  };
  return files;
}

std::string text_of(const Offsets& offsets, std::string_view line_end = "\n") {
  std::string text;
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    text += fmt::format("{} {}{}", offsets[i], offsets[i + 1] - offsets[i], line_end);
  }
  return text;
}

/// A second opinion: pairs of numbers, each frame starting where the one before ends.
std::optional<Offsets> offsets_in(std::string_view text) {
  std::istringstream numbers{std::string(text)};
  Offsets offsets{0};
  while (!(numbers >> std::ws).eof()) {
    std::int64_t offset = 0;
    std::int64_t size = 0;
    if (!(numbers >> offset >> size) || offset != offsets.back()) return {};
    if (size < 16 || size - 16 > INT32_MAX) return {};
    offsets.push_back(offset + size);
  }
  return offsets;
}

void check_random_access(const RecordFile& file) {
  const Dataset records = tfrecord(file.path);
  std::vector<std::string> payloads;
  for (std::int64_t number = 0; number < records.count(); ++number) {
    try {
      payloads.push_back(records.at(number)[0].item<std::string>());
    } catch (const Error&) {
      require(read_index(SourceFile(file.path)) != file.offsets,
              "with the right index, every record is read");
      return;
    }
  }
  require(payloads == file.payloads, "a pass with no error gives the file's records");
}

/// Whether the reader says that records are missing.
bool read_in_order(const RecordFile& file) {
  RecordReader reader{SourceFile(file.path)};
  for (const std::string& payload : file.payloads) {
    require(reader.next() == payload, "no index changes what is read in order");
  }
  try {
    require(!reader.next(), "no index adds a record");
    return false;
  } catch (const RecordFault& fault) {
    require(fault.kind() == FaultKind::missing_records, "an index makes no record look damaged");
    return true;
  }
}

void check_index(Choices input) {
  const RecordFile& file = record_files()[input.below(record_files().size())];
  const std::string_view text = input.take();
  testing::write_settled_file(index_path(file.path), text);

  const std::optional<Offsets> listed = offsets_in(text);
  const std::optional<Offsets> trusted = read_index(SourceFile(file.path));
  require(!trusted || trusted == listed, "an index is read as it is written");
  require(!trusted || trusted->back() == file.offsets.back(), "a trusted index covers its file");

  const std::size_t count = file.payloads.size();
  const bool lists_more =
      listed && listed->size() > count + 1 && (*listed)[count] == file.offsets.back();
  const bool is_reported = read_in_order(file);
  require(!is_reported || lists_more, "records are missing only if the index lists more");
  if (!is_reported) check_random_access(file);

  if (!listed || (text != text_of(*listed) && text != text_of(*listed, "\r\n"))) return;
  require(trusted || listed != file.offsets, "the right index is trusted");
  require(is_reported == lists_more, "a file that is cut between records is noticed");
}

Seeds make_index_seeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < record_files().size(); ++i) {
    const Offsets& offsets = record_files()[i].offsets;
    seeds.push_back(choice(i) + text_of(offsets));
    seeds.push_back(choice(i) + text_of(offsets) + index_line(offsets.back(), 1000));
  }
  seeds.push_back(choice(1) + "0\t19");
  seeds.push_back(choice(1) + "0 19\r\n");
  seeds.push_back(choice(3) + text_of({0, 17, 46, 63, 84, 101, 118, 135}));
  return seeds;
}

}  // namespace

Target index_target() { return {make_index_seeds, check_index}; }

}  // namespace headrace::fuzz

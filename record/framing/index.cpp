#include "record/framing/index.hpp"

#include <fmt/format.h>

#include <charconv>

#include "lib/io/file_sequence.hpp"
#include "record/compression/stream.hpp"
#include "record/framing/frame.hpp"

namespace headrace {
namespace {

constexpr std::int64_t longest_index_line = 64;
constexpr std::string_view blanks = " \t\r\n";

struct IndexEntry {
  std::int64_t offset = 0;
  std::int64_t end = 0;
};

/// Takes "offset length" and the blanks around it from the start of `text`.
std::optional<IndexEntry> take_entry(std::string_view& text) {
  std::array<std::int64_t, 2> numbers{};
  for (std::int64_t& number : numbers) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || number < 0 || number > INT64_MAX / 2) return {};
    text.remove_prefix(end - text.data());
  }
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  const auto [offset, size] = numbers;
  constexpr auto overhead = static_cast<std::int64_t>(header_size + footer_size);
  if (size < overhead || size - overhead > static_cast<std::int64_t>(max_record_size)) return {};
  return IndexEntry{.offset = offset, .end = offset + size};
}

/// Nothing unless the lines are well formed, and each frame starts where the one before ends.
std::optional<Offsets> parse_index(const SourceFile& index) {
  ByteStream stream(open_to_read_forwards(index), Compression::none);
  Offsets offsets{0};
  for (std::string_view text; !(text = stream.peek(longest_index_line)).empty();) {
    const std::size_t available = text.size();
    const std::optional<IndexEntry> entry = take_entry(text);
    if (!entry || entry->offset != offsets.back()) return {};
    offsets.push_back(entry->end);
    stream.advance(available - text.size());
  }
  return offsets;
}

/// Checks a few frames. Reading a record checks its own.
bool agrees_with_headers(const Offsets& offsets, const File& file) {
  const std::size_t count = offsets.size() - 1;
  if (count == 0) return true;
  std::vector<std::pair<Fetch, std::uint64_t>>
      headers;  // Each with the length that it should give.
  for (const std::size_t i : {std::size_t{0}, count / 2, count - 1}) {
    headers.emplace_back(file.fetch(offsets[i], header_size),
                         offsets[i + 1] - offsets[i] - header_size - footer_size);
  }
  return std::ranges::all_of(
      headers, [](const auto& header) { return parse_header(header.first()) == header.second; });
}

/// Where the index's last line says that the file ends.
std::int64_t indexed_size(const File& index) {
  const std::int64_t from = std::max<std::int64_t>(index.size() - longest_index_line, 0);
  const std::string tail = read_part(index, from, longest_index_line);
  std::string_view line = std::string_view(tail).substr(0, tail.find_last_not_of(blanks) + 1);
  line.remove_prefix(line.rfind('\n') + 1);
  return take_entry(line).value_or(IndexEntry()).end;
}

}  // namespace

std::optional<Offsets> listed_offsets(const SourceFile& file) {
  const std::optional<SourceFile> index = file.index();
  return index ? parse_index(*index) : std::nullopt;
}

std::optional<Offsets> read_index(const SourceFile& file) {
  std::optional<Offsets> offsets = listed_offsets(file);
  if (!offsets || offsets->back() != file.size()) return {};
  if (!agrees_with_headers(*offsets, *file.open())) return {};
  return offsets;
}

void write_index(const std::string& path, const Offsets& offsets) {
  NewFile index(index_path(path), true);
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    index.write(index_line(offsets[i], offsets[i + 1] - offsets[i]));
  }
  index.commit();
}

std::string index_line(std::int64_t offset, std::int64_t frame_size) {
  return fmt::format("{} {}\n", offset, frame_size);
}

std::int64_t records_cut_off(const SourceFile& file, std::int64_t records, std::int64_t size) {
  const std::optional<SourceFile> index = file.index();
  if (!index || indexed_size(*index->open()) <= size) return 0;
  const std::optional<Offsets> offsets = parse_index(*index);
  if (!offsets || records >= std::ssize(*offsets) || (*offsets)[records] != size) return 0;
  return std::ssize(*offsets) - 1 - records;
}

}  // namespace headrace

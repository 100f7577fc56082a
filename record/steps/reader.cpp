#include "record/steps/reader.hpp"

#include <algorithm>

#include "lib/base/checks.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"
#include "record/example/usual.hpp"

namespace headrace::step_index {
namespace {

void check_is_within(const File& file, std::int64_t offset, std::int64_t size) {
  if (offset < 0 || size < 0 || size > file.size() - offset) throw Unverified();
}

template <class Part>
void read_parts(const File& file, std::int64_t offset, std::int64_t count,
                std::vector<Part>& parts) {
  check_is_within(file, offset, count * std::int64_t{sizeof(Part)});
  parts.resize(count);
  file.read(offset, memory_of(std::span(parts)));
}

bool is_well_formed(const Header& header) {
  const auto is_a_key = [&](std::uint32_t key) { return std::cmp_less(key, header.keys_size()); };
  return std::ranges::all_of(header.records(), [&](const Header::Record& record) {
    return record.keys_size() == record.counts_size() &&
           std::ranges::all_of(record.keys(), is_a_key);
  });
}

void decode_strings(std::string_view bytes, std::int64_t skipped, Tensor& out) {
  const auto next = [&] {
    std::string_view value;
    if (!wire::take_field(bytes, repeated_item, value)) throw Unverified();
    return value;
  };
  for (; skipped > 0; --skipped) next();
  for (std::string& string : out.values<std::string>()) refill(string, next());
}

void decode_numbers(std::string_view bytes, std::size_t skipped, Tensor& out) {
  Tensor all;
  all.reset(out.dtype(), {count_in_run(out.dtype(), bytes)});
  if (all.size() < skipped + out.size()) throw Unverified();
  decode_run(bytes, all, 0);
  copy_values(all, skipped, out.size(), out, 0);
}

}  // namespace

std::optional<Header> read_header(const File& index, const std::string& stamp) try {
  const std::int64_t end = index.size() - std::int64_t{sizeof(Trailer)};
  std::vector<Trailer> trailer;
  read_parts(index, end, 1, trailer);
  const auto [size, checksum] = trailer.front();
  check_is_within(index, end - size, size);
  const std::string bytes = read_part(index, end - size, size);
  Header header;
  const bool fits = crc32c(bytes) == checksum && header.ParseFromString(bytes) &&
                    header.version() == format_version && header.stamp() == stamp;
  return fits && is_well_formed(header) ? std::optional(std::move(header)) : std::nullopt;
} catch (const Unverified&) {
  return {};
}

RecordPlace::RecordPlace(const Header::Record& record)
    : offset(record.offset()),
      size(record.size()),
      columns_offset(record.columns_offset()),
      columns(record.keys_size()),
      columns_checksum(record.columns_checksum()) {}

RecordParts::RecordParts(const File& records, const File& index, const RecordPlace& place)
    : records_(records), index_(index), record_size_(place.size) {
  read_parts(index, place.columns_offset, place.columns, columns_);
  if (crc32c(bytes_of(std::span(columns_))) != place.columns_checksum) throw Unverified();
  for (const Column& column : columns_) {
    check_is_within(index, column.pieces_offset, 0);
    check_is_within(column.is_copied != 0 ? index : records, column.base, 0);
  }
}

const Column* RecordParts::find(std::uint32_t key) const {
  const auto found = std::ranges::find(columns_, key, &Column::key);
  return found == columns_.end() ? nullptr : &*found;
}

void RecordParts::read(const Column& column, DType dtype, std::int64_t first, std::int64_t end,
                       Tensor& out) try {
  if (first == end) return out.reset(dtype, {0});
  const std::int64_t each = column.piece_values;
  const std::string_view bytes = read_pieces(column, first / each, (end + each - 1) / each);
  if (end - first > std::ssize(bytes)) throw Unverified();
  out.reset(dtype, {end - first});
  dtype == DType::string ? decode_strings(bytes, first % each, out)
                         : decode_numbers(bytes, first % each, out);
} catch (const wire::Malformed&) {
  throw Unverified();
}

std::string_view RecordParts::read_pieces(const Column& column, std::int64_t first,
                                          std::int64_t end) {
  read_parts(index_, column.pieces_offset + first * std::int64_t{sizeof(Piece)}, end - first + 1,
             pieces_);
  if (!std::ranges::is_sorted(pieces_, {}, &Piece::begin) || pieces_.back().begin > record_size_) {
    throw Unverified();
  }
  const File& file = column.is_copied != 0 ? index_ : records_;
  const std::uint32_t begin = pieces_.front().begin;
  check_is_within(file, column.base + begin, pieces_.back().begin - begin);
  resize_to_overwrite(bytes_, pieces_.back().begin - begin);
  file.read(column.base + begin, bytes_);
  for (std::int64_t i = 0; i < end - first; ++i) {
    const std::string_view piece(&bytes_[pieces_[i].begin - begin],
                                 pieces_[i + 1].begin - pieces_[i].begin);
    if (checksum_of_piece(column, first + i, piece) != pieces_[i].checksum) throw Unverified();
  }
  return bytes_;
}

}  // namespace headrace::step_index

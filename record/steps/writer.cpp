#include "record/steps/writer.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "lib/core/ragged.hpp"
#include "record/example/usual.hpp"
#include "record/framing/reader.hpp"
#include "record/steps/layout.hpp"
#include "record/steps/step_index.pb.h"

namespace headrace::step_index {
namespace {

constexpr std::size_t smallest_piece = 32;
constexpr std::size_t largest_piece_of_numbers = std::size_t{16} << 10U;

/// A record's smallest features are copied into the index, up to this share of it. A step then
/// takes one read of the data for each camera, and not one for each of a dozen features.
constexpr std::size_t copied_share = 16;

struct List {
  std::string_view key{};
  std::optional<DType> dtype{};
  std::size_t count = 0;
  std::optional<std::string_view> values{};  ///< Unless their encoding is unusual.
};

/// Moves past one value of a list that has been counted.
void skip_value(DType dtype, std::string_view& values) {
  if (dtype == DType::string) {
    std::string_view value;
    if (!wire::take_field(values, repeated_item, value)) throw wire::Malformed();
  } else if (dtype == DType::float32) {
    values.remove_prefix(sizeof(float));
  } else {
    values.remove_prefix(std::ranges::find_if(values, wire::ends_varint) - values.begin() + 1);
  }
}

std::optional<std::string_view> usual_values(std::string_view entry, DType dtype) {
  std::string_view key;
  if (!wire::take_field(entry, entry_key, key) || !wire::unwrap(entry, entry_value)) return {};
  if (dtype != DType::string) return unwrap_run(entry, dtype) ? std::optional(entry) : std::nullopt;
  if (!wire::unwrap(entry, list_field_of(dtype))) return {};
  std::string_view rest = entry;
  for (std::string_view value; wire::take_field(rest, repeated_item, value);) {
  }
  return rest.empty() ? std::optional(entry) : std::nullopt;
}

/// The smallest first. Throws wire::Malformed.
std::vector<List> lists_in(std::string_view record) {
  std::map<std::string_view, std::string_view> entries;  // The last of a name counts.
  for_each_entry(record, features_map, [&](auto key, auto entry) { entries[key] = entry; });
  std::vector<List> lists;
  for (const auto& [key, entry] : entries) {
    ValueList values;
    for (wire::Fields parts(entry); parts.next(entry_value);) values.merge(parts.bytes());
    List& list = lists.emplace_back(List{key, values.dtype(), values.count()});
    if (list.count > 0) list.values = usual_values(entry, *list.dtype);
  }
  std::ranges::sort(lists, {}, [](const List& list) {
    return std::pair(list.values.value_or("").size(), list.key);
  });
  return lists;
}

/// Packed, or nothing unless the list is of row lengths.
std::optional<std::string> packed_offsets(const List& list) try {
  if (list.dtype != DType::int64 || !list.values ||
      list.key.find("row_lengths_") == std::string::npos)
    return {};
  Tensor lengths(DType::int64, {list.count});
  decode_run(*list.values, lengths, 0);
  std::string packed;
  for (std::uint64_t offset : row_offsets(lengths, list.key)) {
    for (; offset >= 0x80; offset >>= 7U) packed += static_cast<char>(offset | 0x80U);
    packed += static_cast<char>(offset);
  }
  return packed;
} catch (const Error&) {
  return {};
}

/// Most features have one value for each step. Only the size of the reads depends on this guess.
std::size_t guess_steps(const std::vector<List>& lists) {
  std::map<std::size_t, int> features_by_count;
  for (const List& list : lists) features_by_count[list.count] += list.count > 1 ? 1 : 0;
  const auto most =
      std::ranges::max_element(features_by_count, {}, [](auto& one) { return one.second; });
  return lists.empty() ? 1 : std::max<std::size_t>(most->first, 1);
}

/// Those of one step, or of as many as make a piece worth its checksum.
std::size_t values_in_a_piece(const List& list, std::size_t steps) {
  const std::size_t value_size = list.values->size() / list.count;
  const std::size_t of_step =
      list.dtype == DType::string
          ? 1
          : std::clamp<std::size_t>(list.count / steps, 1, largest_piece_of_numbers / value_size);
  return of_step * (1 + (smallest_piece - 1) / (of_step * value_size));
}

class IndexWriter {
 public:
  IndexWriter(const std::string& stamp, NewFile& out) : out_(out) {
    header_.set_version(format_version);
    header_.set_stamp(stamp);
  }

  void add(std::int64_t offset, std::string_view payload, bool is_intact) try {
    proto::StepIndex::Record& record = *header_.add_records();
    record.set_offset(offset);
    record.set_size(static_cast<std::int64_t>(header_size + payload.size() + footer_size));
    const std::vector<List> lists = lists_in(payload);
    if (is_intact) return add_columns(payload, lists, record);
    for (const List& list : lists) note(list, record);
  } catch (const wire::Malformed&) {  // NOLINT(bugprone-empty-catch): the parser will say so.
  }

  void finish() {
    const std::string header = header_.SerializeAsString();
    Trailer trailer{static_cast<std::uint32_t>(header.size()), crc32c(header)};
    append(header);
    append(bytes_of(std::span(&trailer, 1)));
  }

 private:
  std::int64_t append(std::string_view bytes) {
    out_.write(bytes);
    return std::exchange(size_, size_ + std::ssize(bytes));
  }

  Column note(const List& list, proto::StepIndex::Record& record) {
    const auto [key, is_new] = key_numbers_.try_emplace(std::string(list.key), key_numbers_.size());
    if (is_new) header_.add_keys(key->first);
    record.add_keys(key->second);
    record.add_counts(list.count);
    return {.key = key->second,
            .count = static_cast<std::uint32_t>(list.count),
            .list_field = static_cast<std::uint16_t>(list.dtype ? list_field_of(*list.dtype) : 0)};
  }

  void add_columns(std::string_view payload, const std::vector<List>& lists,
                   proto::StepIndex::Record& record) {
    const std::size_t steps = guess_steps(lists);
    std::vector<Column> columns;
    const auto add_column = [&](const List& list, bool is_copied) {
      Column& column = columns.emplace_back(note(list, record));
      if (!list.values) return;
      column.is_copied = is_copied ? 1 : 0;
      column.base = is_copied ? append(*list.values)
                              : record.offset() + std::int64_t{header_size} +
                                    (list.values->data() - payload.data());
      column.piece_values = values_in_a_piece(list, steps);
      add_pieces(list, column);
    };
    std::size_t bytes_so_far = 0;
    for (const List& list : lists) {
      bytes_so_far += list.values.value_or("").size();
      add_column(list, bytes_so_far <= payload.size() / copied_share);
      if (const std::optional<std::string> offsets = packed_offsets(list)) {
        add_column({key_of_offsets(list.key), DType::int64, list.count + 1, *offsets}, true);
      }
    }
    record.set_columns_checksum(crc32c(bytes_of(std::span(columns))));
    record.set_columns_offset(append(bytes_of(std::span(columns))));
    record.set_is_sound(true);
  }

  void add_pieces(const List& list, Column& column) {
    column.pieces_offset = size_;
    std::vector<Piece> pieces;
    for (std::string_view rest = *list.values; !rest.empty();) {
      const char* begin = rest.data();
      for (std::size_t i = 0; i < column.piece_values && !rest.empty(); ++i) {
        skip_value(*list.dtype, rest);
      }
      pieces.push_back({static_cast<std::uint32_t>(begin - list.values->data()),
                        checksum_of_piece(column, std::ssize(pieces), {begin, rest.data()})});
    }
    pieces.push_back({static_cast<std::uint32_t>(list.values->size())});
    append(bytes_of(std::span(pieces)));
  }

  NewFile& out_;
  std::int64_t size_ = 0;
  proto::StepIndex header_;
  std::map<std::string, std::uint32_t> key_numbers_;
};

}  // namespace

void write_index(const SourceFile& file, const std::string& stamp, NewFile& out,
                 const std::function<void(std::int64_t)>& advance) {
  RecordReader reader(file);
  if (reader.is_compressed()) {
    throw Error("steps",
                "a compressed file has no random access to its steps. Unpack it, or use shuffle().",
                {.file = file.name()});
  }
  IndexWriter writer(stamp, out);
  for (std::int64_t offset = 0;; offset = reader.next_offset()) {
    try {
      const std::optional<std::string_view> payload = reader.next();
      if (!payload) break;
      writer.add(offset, *payload, true);
    } catch (const RecordFault& fault) {
      const bool is_one_record = fault.loss().is_exact && fault.loss().records == 1;
      if (fault.kind() != FaultKind::payload_crc || !is_one_record) throw_cannot_index(fault);
      const std::int64_t begin = offset + std::int64_t{header_size};
      writer.add(
          offset,
          read_part(*file.open(), begin, reader.next_offset() - begin - std::int64_t{footer_size}),
          false);
    }
    advance(reader.next_offset() - offset);
  }
  writer.finish();
}

}  // namespace headrace::step_index

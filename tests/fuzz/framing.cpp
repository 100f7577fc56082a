// The record reader. No mutation would get past a checksum, so an input is a recipe for a file:
// pieces to join, damage to them, a compression, and damage to the compressed bytes.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <optional>

#include "record/framing/file_kind.hpp"
#include "record/framing/reader.hpp"
#include "tests/fuzz/ingredients.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/files.hpp"

namespace headrace::fuzz {
namespace {

enum Piece : std::uint8_t { record, long_record, bare_header, huge_header, raw, nest, piece_kinds };

/// Past the reader's largest block, so that records cross the edges of blocks of all sizes.
constexpr std::size_t longest_stream = 600'000;

std::string join_pieces(Choices& recipe) {
  std::string stream;
  for (std::size_t count = recipe.below(32); count > 0 && stream.size() < longest_stream; --count) {
    const std::size_t kind = recipe.below(piece_kinds);
    const std::size_t size = recipe.below(256);
    if (kind == record) stream += frame_of(recipe.take(size));
    if (kind == long_record) stream += frame_of(std::string(size << recipe.below(12), 'x'));
    if (kind == bare_header) stream += header_for(size);
    if (kind == huge_header)
      stream += header_for((std::uint64_t{1} << size % 64) - recipe.below(32));
    if (kind == raw) stream += recipe.take(size);
    if (kind == nest) stream = frame_of(stream);
  }
  return stream;
}

std::string make_file(Choices& recipe) {
  const auto compression = static_cast<Compression>(recipe.below(3));
  std::string stream = join_pieces(recipe);
  damage(stream, recipe);
  if (compression == Compression::none) return stream;
  const int level = static_cast<int>(recipe.below(3));
  const std::size_t last_size = std::min(recipe.below(256), stream.size());
  const std::size_t first_size = stream.size() - last_size;
  std::string file = compressed(stream.substr(0, first_size), compression, level);
  if (last_size > 0) file += compressed(stream.substr(first_size), compression, level);
  damage(file, recipe);
  return file;
}

/// What a file holds under its compression.
struct Contents {
  std::string bytes;
  bool is_whole = true;  ///< If not, these are the bytes before zlib saw the damage.
};

Contents contents_of(const std::string& file) {
  const Compression compression = compression_of_records(file.substr(0, header_size));
  if (compression == Compression::none) return {file};
  z_stream zlib{};
  inflateInit2(&zlib, MAX_WBITS + (compression == Compression::gzip ? 16 : 0));
  zlib.next_in = reinterpret_cast<const Bytef*>(file.data());
  zlib.avail_in = static_cast<uInt>(file.size());
  std::string bytes;
  std::string block(4096, '\0');
  int status = Z_OK;
  while (status == Z_OK) {
    zlib.next_out = reinterpret_cast<Bytef*>(block.data());
    zlib.avail_out = static_cast<uInt>(block.size());
    status = inflate(&zlib, Z_NO_FLUSH);
    bytes.append(block, 0, block.size() - zlib.avail_out);
    if (status == Z_STREAM_END && zlib.avail_in > 0) status = inflateReset(&zlib);
  }
  inflateEnd(&zlib);
  return {bytes, status == Z_STREAM_END};
}

/// Holds a reader's reports against the file's contents.
class Audit {
 public:
  explicit Audit(const std::string& file) : contents_(contents_of(file)) {}

  void saw_record(std::size_t offset, std::string_view payload) {
    require(payload_at(offset) == payload, "a record is the payload of an intact frame");
    pass_to(offset);
    passed_ = offset + header_size + payload.size() + footer_size;
    after_fault_ = false;
  }

  void saw_fault(std::size_t offset) {
    require(!contents_.is_whole || !payload_at(offset), "an intact frame is no fault");
    require(++faults_ <= contents_.bytes.size() + 1, "faults come to an end");
    pass_to(offset);
    after_fault_ = true;
    const auto length = parse_header(bytes_from(offset));
    if (length && *length <= bytes_from(offset).size()) {
      claimed_ = std::max(claimed_, offset + header_size + *length + footer_size);
    }
  }

  void saw_end() {
    require(contents_.is_whole || after_fault_, "a broken compressed stream ends in a fault");
    if (contents_.is_whole) pass_to(contents_.bytes.size());
  }

 private:
  std::string_view bytes_from(std::size_t offset) const {
    require(offset <= contents_.bytes.size(), "offsets are within the file");
    return std::string_view(contents_.bytes).substr(offset);
  }

  std::optional<std::string_view> payload_at(std::size_t offset) const {
    const std::string_view rest = bytes_from(offset);
    if (rest.size() < header_size + footer_size) return {};
    const auto length = load<std::uint64_t>(rest.data());
    if (length > rest.size() - header_size - footer_size) return {};
    if (!rest.starts_with(header_for(length))) return {};
    const std::string_view payload = rest.substr(header_size, length);
    return rest.starts_with(frame_of(payload)) ? std::optional(payload) : std::nullopt;
  }

  void pass_to(std::size_t offset) {
    require(offset >= passed_, "no byte is given twice");
    require(offset == passed_ || after_fault_, "no byte is skipped in silence");
    // A frame inside a damaged record may be part of that record's data.
    for (std::size_t skipped = std::max(passed_, claimed_); skipped < offset; ++skipped) {
      require(!contents_.is_whole || !payload_at(skipped), "every intact record is recovered");
    }
    passed_ = offset;
  }

  Contents contents_;
  std::size_t passed_ = 0;
  std::size_t claimed_ = 0;  // The furthest end of a damaged record with an intact header.
  std::size_t faults_ = 0;
  bool after_fault_ = false;
};

/// Nothing if the file passes for one of another kind.
std::optional<RecordReader> open_unless_foreign(const SourceFile& file) {
  try {
    return RecordReader(file);
  } catch (const StorageError&) {
    require(!parse_header(read_part(*file.open(), 0, header_size)), "a header shows records");
    return {};
  }
}

void check_framing(Choices recipe) {
  const std::string bytes = make_file(recipe);
  const SourceFile file(testing::write_settled_file(scratch_path("records"), bytes));
  const std::size_t reopen_after = recipe.below(32);

  Audit audit(bytes);
  std::optional<RecordReader> reader = open_unless_foreign(file);
  if (!reader) return;
  std::int64_t number = 0;
  for (std::size_t calls = 1;; ++calls) {
    try {
      const std::optional<std::string_view> payload = reader->next();
      if (!payload) break;
      require(reader->origin().record == number++, "records are numbered in turn");
      audit.saw_record(reader->origin().offset, *payload);
    } catch (const RecordFault& fault) {
      require(fault.origin().record == number, "faults are numbered in turn");
      require(fault.loss().records >= 1, "a fault costs a record or more");
      number += fault.loss().records;
      audit.saw_fault(fault.origin().offset);
    }
    if (calls == reopen_after) reader.emplace(file, reader->next_record(), reader->next_offset());
  }
  audit.saw_end();
}

Seeds make_framing_seeds() {
  const std::string short_record = choice(record) + choice(5) + "hello";
  const Seeds middles{
      short_record,
      choice(long_record) + choice(255) + choice(4),
      choice(bare_header) + choice(9),
      choice(huge_header) + choice(31) + choice(0),
      choice(raw) + choice(4) + "junk",
      choice(nest) + choice(0),
  };
  const std::string no_damage = choice(0);
  const auto at_byte_30 = [](Damage kind) {
    return choice(1) + choice(kind) + choice(30) + choice(0) + choice(0) + choice(1);
  };
  const std::string two_stored_members = choice(0) + choice(7);
  Seeds seeds;
  for (const Compression compression : {Compression::none, Compression::gzip, Compression::zlib}) {
    for (const std::string& middle : middles) {
      const std::string start = choice(static_cast<std::size_t>(compression)) + choice(3) +
                                short_record + middle + short_record;
      seeds.push_back(start);
      for (const Damage kind : {flip, cut, drop, repeat}) {
        seeds.push_back(start + at_byte_30(kind));
        seeds.push_back(start + no_damage + two_stored_members + at_byte_30(kind));
      }
    }
  }
  return seeds;
}

}  // namespace

Target framing_target() { return {make_framing_seeds, check_framing}; }

}  // namespace headrace::fuzz

#include "record/framing/file_kind.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "record/framing/frame.hpp"

namespace headrace {
namespace {

using namespace std::string_view_literals;

/// Enough for a tar header, and no more than a file that is read ahead takes for a glance.
constexpr std::size_t telling_bytes = 512;

constexpr std::string_view gzip_magic = "\x1f\x8b";

struct ForeignKind {
  std::string_view what;
  std::string_view remedy;
  std::string_view magic{};
  std::size_t offset = 0;
};

constexpr std::string_view bzip2_remedy = "Decompress it first: `bzip2 -dc FILE > NEW_FILE`.";
constexpr std::string_view zstd_remedy = "Decompress it first: `zstd -dc FILE > NEW_FILE`.";
constexpr std::string_view rewrite_remedy =
    "Read it with its own library, and write the rows out with RecordWriter.";
constexpr std::string_view image_remedy =
    "`recordtool convert` makes records of a folder of images.";
constexpr std::string_view unicode_remedy = "Save it as UTF-8.";

// Each magic number is long or odd enough that no text starts with it, nor damage makes it.
constexpr auto foreign_kinds = std::to_array<ForeignKind>({
    {"compressed with zstd", zstd_remedy, "\x28\xb5\x2f\xfd"},
    {"compressed with zstd", zstd_remedy, "\x50\x2a\x4d\x18"},  // As pzstd starts.
    {"compressed with bzip2", bzip2_remedy, "1AY&SY", 4},
    {"compressed with bzip2", bzip2_remedy, "\x17rE8P\x90", 4},  // Of nothing.
    {"compressed with xz", "Decompress it first: `xz -dc FILE > NEW_FILE`.", "\3757zXZ\0"sv},
    {"compressed with LZ4", "Decompress it first: `lz4 -dc FILE > NEW_FILE`.", "\x04\x22M\x18"},
    {"compressed with Snappy", "Decompress it first, as python-snappy's StreamDecompressor does.",
     "\xff\x06\0\0sNaPpY"sv},
    {"compressed with Snappy", "Decompress it first with snappy-java.", "\x82SNAPPY\0"sv},
    {"compressed twice", "Undo gzip once: `gzip -dc < FILE > NEW_FILE`.", "\x1f\x8b\x08"},
    {"a tar archive", "Unpack it first: `tar -xf FILE`.", "ustar\0"sv, 257},
    {"a tar archive", "Unpack it first: `tar -xf FILE`.", "ustar  \0"sv, 257},
    {"a zip archive", "Unpack it first: `unzip FILE`.", "PK\x03\x04"},
    {"in the ArrayRecord or Riegeli format", rewrite_remedy, "\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"},
    {"in the Parquet format", rewrite_remedy, "PAR1\x15"},
    {"in the Arrow format", rewrite_remedy, "ARROW1\0\0"sv},
    {"in the HDF5 format", rewrite_remedy, "\x89HDF\r\n"},
    {"a NumPy array", rewrite_remedy, "\x93NUMPY"},
    {"a Git LFS pointer", "`git lfs pull` in its repository fetches the data.",
     "version https://git-lfs.github.com/spec/"},
    {"a PNG image", image_remedy, "\x89PNG\r\n"},
    {"a JPEG image", image_remedy, "\xff\xd8\xff"},
    {"a TIFF image", image_remedy, "II*\0"sv},
    {"a TIFF image", image_remedy, "MM\0*"sv},
    {"a GIF image", image_remedy, "GIF87a"},
    {"a GIF image", image_remedy, "GIF89a"},
    {"a WebP image", image_remedy, "WEBPVP8", 8},
});

bool has_control_bytes(std::string_view bytes) {
  return std::ranges::any_of(bytes, [](char byte) {
    return byte >= 0 && byte < ' ' && "\t\n\f\r\x1b"sv.find(byte) == std::string_view::npos;
  });
}

/// Hadoop's Snappy has no magic number. A block starts with its plain and its compressed size,
/// big-endian, and then its first chunk states its own plain size as a varint.
bool starts_like_hadoop_snappy(std::string_view start) {
  if (start.size() < 12) return false;
  const std::uint64_t plain = __builtin_bswap32(load<std::uint32_t>(start.data()));
  const std::uint64_t compressed = __builtin_bswap32(load<std::uint32_t>(&start[4]));
  std::uint64_t chunk = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint64_t byte = static_cast<unsigned char>(start[8 + i]);
    chunk |= (byte & 0x7fU) << 7 * i;
    if (byte < 0x80) break;
  }
  // A longer block is cut into chunks of this size, if Hadoop's buffer has its default.
  constexpr std::uint64_t full_chunk = 218'422;
  const bool fits_block = chunk == plain || (chunk == full_chunk && plain > chunk);
  return fits_block && chunk / 32 < compressed && compressed <= 32 + chunk + chunk / 6;
}

bool starts_like_bmp(std::string_view start) {
  return start.size() >= 18 && start.starts_with("BM") && load<std::uint32_t>(&start[6]) == 0 &&
         load<std::uint32_t>(&start[14]) <= 124 && load<std::uint32_t>(&start[14]) >= 12;
}

std::optional<ForeignKind> foreign_kind_of(std::string_view start) {
  for (const ForeignKind& kind : foreign_kinds) {
    if (start.substr(std::min(kind.offset, start.size())).starts_with(kind.magic)) return kind;
  }
  if (starts_like_hadoop_snappy(start)) {
    return {{"compressed with Hadoop's Snappy",
             "Decompress it first, as python-snappy's HadoopStreamDecompressor does."}};
  }
  if (starts_like_bmp(start)) return {{"a BMP image", image_remedy}};
  return {};
}

std::optional<ForeignKind> foreign_to_records(std::string_view start) {
  return parse_header(start) ? std::nullopt : foreign_kind_of(start);
}

std::optional<ForeignKind> foreign_to_text(std::string_view start) {
  if (parse_header(start)) return {{"in the TFRecord format", "tfrecord() reads it."}};
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) {
    return {{"UTF-32", unicode_remedy}};
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return {{"UTF-16", unicode_remedy}};
  }
  return foreign_kind_of(start);
}

/// Text such as "HK" and "x^2" starts with a valid zlib header, so more of it has to inflate.
Compression compression_of_text(std::string_view start) {
  if (start.starts_with(gzip_magic)) return Compression::gzip;
  if (!starts_like_zlib(start)) return Compression::none;
  const bool has_usual_header = start[0] == 'x' && start[1] != '^' && start[1] != ' ';
  const Ending ending = try_to_inflate(start);
  const bool is_zlib = ending == Ending::clean || (has_control_bytes(start) &&
                                                   (ending != Ending::corrupt || has_usual_header));
  return is_zlib ? Compression::zlib : Compression::none;
}

ByteStream open_unless_foreign(std::unique_ptr<File> file,
                               Compression (*compression_of)(std::string_view),
                               std::optional<ForeignKind> (*foreign_kind_in)(std::string_view)) {
  const std::string start = read_part(*file, 0, telling_bytes);
  ByteStream stream(std::move(file), compression_of(start));
  std::optional<ForeignKind> kind;
  if (!start.starts_with(gzip_magic)) kind = foreign_kind_in(start);
  if (!kind && stream.compression() != Compression::none) {
    kind = foreign_kind_in(stream.peek(telling_bytes));
  }
  if (!kind) return stream;
  stream.file().check_unchanged();
  throw StorageError(stream.file().path(),
                     fmt::format("the file is {}. {}", kind->what, kind->remedy));
}

}  // namespace

Compression compression_of_records(std::string_view start) {
  if (parse_header(start)) return Compression::none;
  if (start.starts_with(gzip_magic)) return Compression::gzip;
  return starts_like_zlib(start) ? Compression::zlib : Compression::none;
}

ByteStream open_records(std::unique_ptr<File> file) {
  return open_unless_foreign(std::move(file), compression_of_records, foreign_to_records);
}

ByteStream open_text(std::unique_ptr<File> file) {
  return open_unless_foreign(std::move(file), compression_of_text, foreign_to_text);
}

}  // namespace headrace

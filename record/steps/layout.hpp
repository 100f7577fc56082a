#pragma once

// A step index says where any run of any feature's values lies in a file of Examples, with a
// checksum for each piece. It knows no shapes, so one index serves every way of parsing. Its parts
// have fixed sizes, so a reader takes only those that it needs. docs/formats.md has the layout.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "lib/base/checksum.hpp"

namespace headrace::step_index {

constexpr std::uint32_t format_version = 1;
constexpr std::uint32_t no_key = UINT32_MAX;

/// A feature of row lengths gets a second column, of their row_offsets(), so that a step need not
/// add up all those before it. No feature has this name, as it is not UTF-8.
inline std::string key_of_offsets(std::string_view key) { return std::string(key) + '\xff'; }

/// One feature of one record.
struct Column {
  /// Where its values start: in the TFRecord file or, if they were copied, in the index.
  std::int64_t base = 0;
  std::int64_t pieces_offset = 0;  ///< In the index. One more Piece marks the end of the last.
  std::uint32_t key = 0;
  std::uint32_t count = 0;
  std::uint32_t piece_values = 0;  ///< 0 for an unusual encoding, which has no pieces.
  std::uint16_t list_field = 0;    ///< See list_field_of(). 0 if it has no list.
  std::uint16_t is_copied = 0;
};

struct Piece {
  std::uint32_t begin = 0;  ///< From the column's base.
  std::uint32_t checksum = 0;
};

/// The file ends with its header, and then this.
struct Trailer {
  std::uint32_t header_size = 0;
  std::uint32_t header_checksum = 0;
};

/// It starts from where the Piece lies, so that one in another's place fails too.
inline std::uint32_t checksum_of_piece(const Column& column, std::int64_t number,
                                       std::string_view bytes) {
  return crc32c(bytes, static_cast<std::uint32_t>(column.pieces_offset + number));
}

template <class Part>
  requires std::has_unique_object_representations_v<Part>
std::span<char> memory_of(std::span<Part> parts) {
  return {reinterpret_cast<char*>(parts.data()), parts.size_bytes()};
}

template <class Part>
std::string_view bytes_of(std::span<Part> parts) {
  return {memory_of(parts).data(), parts.size_bytes()};
}

}  // namespace headrace::step_index

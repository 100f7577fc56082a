#pragma once

// A TFRecord file is a sequence of frames, all little-endian:
//
//   uint64 length | uint32 masked CRC-32C of the length | payload | uint32 masked CRC-32C of it

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "lib/base/bytes.hpp"
#include "lib/base/checksum.hpp"

namespace headrace {

constexpr std::size_t header_size = 12;
constexpr std::size_t footer_size = 4;

/// The most that Protocol Buffers can parse, and so the most that TensorFlow users have.
constexpr std::uint64_t max_record_size = (std::uint64_t{1} << 31U) - 1;

/// Masking keeps the checksum useful on data that holds checksums.
inline std::uint32_t masked_crc(std::string_view bytes) {
  return std::rotr(crc32c(bytes), 15) + 0xa282ead8U;
}

/// The payload's length, if `bytes` starts with a whole header that passes its checksum.
/// Where g++ does not inline it, the result goes through memory in a way that waits for all earlier
/// writes, which took a fifth of the time for small records.
[[gnu::always_inline]] inline std::optional<std::uint64_t> parse_header(std::string_view bytes) {
  if (bytes.size() < header_size) return {};
  if (load<std::uint32_t>(&bytes[8]) != masked_crc(bytes.substr(0, 8))) return {};
  return load<std::uint64_t>(bytes.data());
}

/// Of the frame that starts with these bytes. 0 if they are no header to go by.
inline std::int64_t frame_size_in(std::string_view header) {
  const std::uint64_t length = parse_header(header).value_or(UINT64_MAX);
  if (length > max_record_size) return 0;
  return static_cast<std::int64_t>(header_size + length + footer_size);
}

/// The payload of a whole frame, if it passes its checksum.
[[gnu::always_inline]] inline std::optional<std::string_view> parse_payload(
    std::string_view frame) {
  const std::string_view payload =
      frame.substr(header_size, frame.size() - header_size - footer_size);
  if (load<std::uint32_t>(payload.data() + payload.size()) != masked_crc(payload)) return {};
  return payload;
}

inline std::array<char, header_size> make_header(std::uint64_t length) {
  std::array<char, header_size> header{};
  std::memcpy(header.data(), &length, 8);
  const std::uint32_t crc = masked_crc({header.data(), 8});
  std::memcpy(&header[8], &crc, 4);
  return header;
}

inline std::array<char, footer_size> make_footer(std::string_view payload) {
  return std::bit_cast<std::array<char, footer_size>>(masked_crc(payload));
}

}  // namespace headrace

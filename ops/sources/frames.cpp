#include "ops/sources/frames.hpp"

#include <algorithm>
#include <cstring>

#include "record/framing/frame.hpp"

namespace headrace {
namespace {

constexpr std::int64_t frame_overhead = header_size + footer_size;

/// Up to `size` bytes, which last until this thread's next call.
std::string_view read_briefly(const File& file, std::int64_t offset, std::size_t size) {
  thread_local std::vector<char> buffer;
  if (buffer.size() < size) buffer.resize(size);
  return {buffer.data(), file.read(offset, std::span(buffer).first(size))};
}

/// Of the frame whose header starts `bytes`. 0 unless that is sound and the frame fits in `room`.
std::int64_t frame_size(std::string_view bytes, std::int64_t room) {
  const std::int64_t size = frame_size_in(bytes);
  return size <= room ? size : 0;
}

/// No length within the limit has anything in its upper half, which spares most checksums. Data
/// that is full of zeros uses up the tries.
std::size_t find_header(std::string_view bytes) {
  constexpr std::array<char, 4> zeros{};
  constexpr int most_tries = 20'000;
  std::size_t from = 0;
  for (int tries = 0; tries < most_tries && from + header_size <= bytes.size(); ++tries) {
    const std::string_view rest = bytes.substr(from + 4);
    const auto* found = static_cast<const char*>(memmem(rest.data(), rest.size(), zeros.data(), 4));
    if (found == nullptr) break;
    from += found - rest.data();
    if (parse_header(bytes.substr(from))) return from;
    ++from;
  }
  return bytes.size();
}

}  // namespace

bool take_frame(const FileFormat& format, std::string_view frame, const Origin& origin, Row& row) {
  if (frame.empty() || frame_size_in(frame) != std::ssize(frame)) return false;
  const std::optional<std::string_view> payload = parse_payload(frame);
  if (payload) format.write(*payload, origin, row);
  return payload.has_value();
}

bool read_frame(const FileFormat& format, const File& file, const Origin& origin, std::int64_t size,
                Row& row) {
  const auto length = static_cast<std::size_t>(size - frame_overhead);
  if (length < FileFormat::large_row) {
    return take_frame(format, read_briefly(file, origin.offset, size), origin, row);
  }
  if (frame_size(read_briefly(file, origin.offset, header_size), file.size() - origin.offset) !=
      size) {
    return false;
  }
  std::string& payload = format.large_string(origin, row);
  resize_to_overwrite(payload, length + footer_size);
  file.read(origin.offset + std::int64_t{header_size}, payload);
  const auto checksum = load<std::uint32_t>(&payload[length]);
  payload.resize(length);
  return checksum == masked_crc(payload);
}

bool find_large_frames(const File& file, std::int64_t begin, std::int64_t end,
                       std::vector<std::int64_t>& offsets) {
  constexpr std::int64_t smallest_mean_size = std::int64_t{8} << 10;
  constexpr std::int64_t fewest_to_tell = 4;
  offsets.assign(1, begin);
  while (offsets.back() < end) {
    const std::int64_t at = offsets.back();
    const std::int64_t count = std::ssize(offsets) - 1;
    if (count >= fewest_to_tell && at - begin < count * smallest_mean_size) return false;
    const std::int64_t size = frame_size(read_briefly(file, at, header_size), file.size() - at);
    if (size == 0) return count > 0;
    offsets.push_back(at + size);
  }
  return true;
}

std::int64_t read_frames_in(const FileFormat& format, const File& file, std::string_view name,
                            std::int64_t begin, std::int64_t end, RowJob& job) {
  constexpr std::size_t beyond = 1024;  // Enough for the rest of most last records.
  const std::string_view bytes = read_briefly(file, begin, end - begin + beyond);
  std::int64_t at = begin + static_cast<std::int64_t>(find_header(bytes));
  while (at < end) {
    const std::string_view rest = bytes.substr(at - begin);
    const std::int64_t size = frame_size(rest, file.size() - at);
    if (size == 0) break;
    const Origin origin{.file = name, .offset = at};
    if (size > std::ssize(rest)) {
      // This overwrites `bytes`, but no other record starts in the range.
      if (!read_frame(format, file, origin, size, job.spare_row())) break;
    } else if (const auto payload = parse_payload(rest.substr(0, size))) {
      format.write(*payload, origin, job.spare_row());
    } else {
      break;
    }
    ++job.size;
    at += size;
  }
  return at;
}

}  // namespace headrace

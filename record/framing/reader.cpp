#include "record/framing/reader.hpp"

#include <fmt/format.h>

#include <array>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/core/internals.hpp"
#include "lib/io/file_sequence.hpp"
#include "record/framing/index.hpp"

namespace headrace {
namespace {

constexpr std::string_view fault_advice =
    ". `recordtool repair` can save the other records, and ignore_errors() reads past it.";

struct FaultText {
  std::string_view name;
  std::string_view reason;
};

FaultText text_of(FaultKind kind) {
  constexpr std::array<FaultText, 9> texts{{
      {"truncated_header", "the file is truncated inside this record's header"},
      {"truncated_payload", "the file is truncated inside this record's payload"},
      {"truncated_footer", "the file is truncated inside this record's last checksum"},
      {"length_crc", "the length fails its checksum"},
      {"payload_crc", "the payload fails its checksum"},
      {"truncated_stream", "the compressed stream is truncated"},
      {"corrupt_stream", "the compressed stream is corrupt"},
      {"too_large", "the record is past the limit of 2 GiB"},
      {"missing_records", "the file is truncated between two records"},
  }};
  return texts.at(static_cast<std::size_t>(kind));
}

std::string claim_of(std::uint64_t length) {
  return fmt::format("its header claims {} bytes", length);
}

}  // namespace

std::string_view name_of(FaultKind kind) { return text_of(kind).name; }

RecordFault::RecordFault(FaultKind kind, const Origin& origin, std::string_view detail)
    : DataError("tfrecord",
                fmt::format("{}{}{}{}", text_of(kind).reason, detail.empty() ? "" : ": ", detail,
                            fault_advice),
                origin),
      kind_(kind) {}

std::string RecordFault::problem() const {
  return reason().substr(0, reason().size() - fault_advice.size());
}

RecordReader::RecordReader(const SourceFile& file, std::int64_t record, std::int64_t offset)
    : RecordReader(file, open_to_read_forwards(file, offset), record, offset) {}

RecordReader::RecordReader(const SourceFile& file, std::unique_ptr<File> open, std::int64_t record,
                           std::int64_t offset)
    : file_(file),
      stream_(std::move(open), compression_of_records),
      is_remote_(file.is_remote()),
      last_{.file = file.name()},
      next_record_(record) {
  stream_.skip_to(offset);
}

std::optional<std::string_view> RecordReader::next() {
  if (finished_) return {};
  if (searching_) find_next_header();
  last_.record = next_record_++;
  last_.offset = stream_.offset();
  return read_record();
}

std::size_t RecordReader::skip_record() {
  if (finished_ || searching_ || stream_.compression() != Compression::none) return 0;
  const std::optional<std::uint64_t> length = parse_header(stream_.peek(header_size));
  if (!length || *length > max_record_size) return 0;
  const std::size_t frame_size = header_size + *length + footer_size;
  const std::uint64_t left = *stream_.remaining();
  if (frame_size > left || (frame_size < left && !has_header_after(frame_size))) return 0;
  if (is_remote_) skipped_ = stream_.peek(frame_size).substr(header_size, *length + footer_size);
  last_.record = next_record_++;
  last_.offset = stream_.offset();
  stream_.skip_to(last_.offset + static_cast<std::int64_t>(frame_size));
  return *length;
}

bool RecordReader::has_header_after(std::size_t frame_size) {
  if (is_remote_) {
    return parse_header(stream_.peek(frame_size + header_size).substr(frame_size)).has_value();
  }
  const std::int64_t end = stream_.offset() + static_cast<std::int64_t>(frame_size);
  return parse_header(read_part(stream_.file(), end, header_size)).has_value();
}

std::optional<std::string_view> RecordReader::read_record() {
  const std::string_view header = stream_.peek(header_size);
  if (header.empty()) return reach_end();
  if (header.size() < header_size) fail_short(FaultKind::truncated_header);

  const std::optional<std::uint64_t> length = parse_header(header);
  searching_ = true;  // Until the frame proves good.
  if (!length)
    fail(FaultKind::length_crc, last_.offset == 0 ? "this may not be a TFRecord file" : "");
  if (const auto left = stream_.remaining(); left && *length > *left - header_size) {
    fail(FaultKind::truncated_payload, claim_of(*length));
  }
  if (*length > max_record_size) fail(FaultKind::too_large, claim_of(*length));

  const std::size_t frame_size = header_size + *length + footer_size;
  const std::string_view frame = stream_.peek(frame_size).substr(0, frame_size);
  if (frame.size() < frame_size) {
    const bool has_payload = frame.size() >= header_size + *length;
    fail_short(has_payload ? FaultKind::truncated_footer : FaultKind::truncated_payload);
  }
  const std::optional<std::string_view> payload = parse_payload(frame);
  if (!payload) {
    step_over_bad_record(frame_size);
    fail(FaultKind::payload_crc);
  }
  searching_ = false;
  stream_.advance(frame_size);
  return payload;
}

std::optional<std::string_view> RecordReader::reach_end() {
  if (stream_.ending() != Ending::clean) fail_short(FaultKind::truncated_stream);
  finished_ = true;
  if (stream_.compression() == Compression::none) {
    const std::int64_t missing = records_cut_off(file_, last_.record, last_.offset);
    if (missing > 0) {
      fail(FaultKind::missing_records,
           fmt::format("its index lists {} more. If that is as it should be, delete the index",
                       with_commas(missing)));
    }
  }
  --next_record_;
  return {};
}

void RecordReader::fail(FaultKind kind, std::string_view detail) {
  throw RecordFault(kind, last_, detail);
}

/// The bytes ran out. If the compression layer is why, that is the fault to report.
void RecordReader::fail_short(FaultKind kind) {
  if (stream_.ending() == Ending::truncated) kind = FaultKind::truncated_stream;
  if (stream_.ending() == Ending::corrupt) kind = FaultKind::corrupt_stream;
  finished_ = kind != FaultKind::truncated_payload && kind != FaultKind::truncated_footer;
  fail(kind);
}

/// Trusts the header if it leads to another, or to the end. Searching the payload instead could
/// take a frame that is only part of its data for a record.
void RecordReader::step_over_bad_record(std::size_t frame_size) {
  const std::string_view after = stream_.peek(frame_size + header_size).substr(frame_size);
  // Headers nested in each other's payloads could make searching quadratic, so it has an allowance.
  bytes_rechecked_ += static_cast<std::int64_t>(frame_size);
  const std::int64_t frame_end = stream_.offset() + static_cast<std::int64_t>(frame_size);
  if (after.empty() || parse_header(after) || bytes_rechecked_ > 8 * frame_end) {
    stream_.advance(frame_size);
    searching_ = false;
  }
}

/// Moves to the next valid header after the current offset, or to the end.
void RecordReader::find_next_header() {
  stream_.advance(1);
  std::string_view bytes = stream_.peek(header_size);
  // No length within the limit has anything in its upper half, which spares most checksums.
  while (bytes.size() >= header_size &&
         (load<std::uint32_t>(&bytes[4]) != 0 || !parse_header(bytes))) {
    stream_.advance(1);
    bytes = stream_.peek(header_size);
  }
  if (bytes.size() < header_size) stream_.advance(bytes.size());
  searching_ = false;
}

void read_skipped_record(const File& file, const Origin& origin, std::size_t size,
                         std::string& payload) {
  resize_to_overwrite(payload, size + footer_size);
  if (file.read(origin.offset + std::int64_t{header_size}, payload) < payload.size()) {
    throw RecordFault(FaultKind::truncated_payload, origin);
  }
  file.check_unchanged();
  check_skipped_record(origin, payload);
}

void check_skipped_record(const Origin& origin, std::string& bytes) {
  const std::size_t size = bytes.size() - footer_size;
  const auto checksum = load<std::uint32_t>(&bytes[size]);
  bytes.resize(size);
  if (checksum != masked_crc(bytes)) throw RecordFault(FaultKind::payload_crc, origin);
}

}  // namespace headrace

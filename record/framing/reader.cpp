#include "record/framing/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/io/file_sequence.hpp"
#include "record/framing/file_kind.hpp"

namespace headrace {
namespace {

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

std::string problem_of(FaultKind kind, std::string_view detail) {
  return fmt::format("{}{}{}", text_of(kind).reason, detail.empty() ? "" : ": ", detail);
}

/// Whether one half of a damaged header, the length or its checksum, still fits such a frame.
bool half_fits(std::string_view header, std::int64_t frame_size) {
  constexpr std::int64_t overhead = header_size + footer_size;
  if (frame_size <= overhead) return false;  // Zeros would pass for the length 0.
  const std::array<char, header_size> bytes = make_header(frame_size - overhead);
  const std::string_view right(bytes.data(), bytes.size());
  return header.starts_with(right.substr(0, 8)) || header.ends_with(right.substr(8));
}

}  // namespace

std::string_view name_of(FaultKind kind) { return text_of(kind).name; }

RecordFault::RecordFault(FaultKind kind, const Origin& origin, std::string_view detail,
                         const Cost& cost)
    : DataError("tfrecord",
                fmt::format("{}. That costs {}. `recordtool repair` can save the other records, "
                            "and ignore_errors() reads past it.",
                            problem_of(kind, detail), cost.text),
                origin, cost.loss),
      kind_(kind),
      problem_size_(problem_of(kind, detail).size()) {}

std::string RecordFault::problem() const { return reason().substr(0, problem_size_); }

RecordReader::RecordReader(const SourceFile& file, std::int64_t record, std::int64_t offset)
    : RecordReader(file, open_to_read_forwards(file, offset), record, offset) {}

RecordReader::RecordReader(const SourceFile& file, std::unique_ptr<File> open, std::int64_t record,
                           std::int64_t offset)
    : file_(file),
      stream_(open_records(std::move(open))),
      is_remote_(file.is_remote()),
      last_{.file = file.name()},
      next_record_(record) {
  stream_.skip_to(offset);
}

std::optional<std::string_view> RecordReader::next() {
  last_.record = next_record_;
  last_.offset = stream_.offset();
  const std::string_view header = stream_.peek(header_size);
  if (header.empty()) {
    check_end();
    return {};
  }
  if (header.size() < header_size) fail_short(FaultKind::truncated_header);

  const std::optional<std::uint64_t> length = parse_header(header);
  if (!length) {
    fail_and_search(FaultKind::length_crc,
                    last_.offset == 0 ? "this may not be a TFRecord file" : "");
  }
  if (const auto left = stream_.remaining(); left && *length > *left - header_size) {
    fail_and_search(FaultKind::truncated_payload, claim_of(*length));
  }
  if (*length > max_record_size) fail_and_search(FaultKind::too_large, claim_of(*length));

  const std::size_t frame_size = header_size + *length + footer_size;
  const std::string_view frame = stream_.peek(frame_size).substr(0, frame_size);
  if (frame.size() < frame_size) {
    const bool has_payload = frame.size() >= header_size + *length;
    fail_short(has_payload ? FaultKind::truncated_footer : FaultKind::truncated_payload);
  }
  const std::optional<std::string_view> payload = parse_payload(frame);
  if (!payload) fail_payload(frame_size);
  stream_.advance(frame_size);
  ++next_record_;
  return *payload;
}

std::size_t RecordReader::skip_record() {
  if (stream_.compression() != Compression::none) return 0;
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

void RecordReader::check_end() {
  if (stream_.ending() != Ending::clean) fail_short(FaultKind::truncated_stream);
  if (is_compressed()) return;
  const std::int64_t missing = records_cut_off(file_, last_.record, last_.offset);
  if (missing == 0) return;
  fail(FaultKind::missing_records,
       fmt::format("its index lists {} more. If that is as it should be, delete the index",
                   with_commas(missing)),
       exact_cost(missing));
}

/// Trusts the header if it leads to another, or to the end. Searching the payload instead could
/// take a frame that is only part of its data for a record.
void RecordReader::fail_payload(std::size_t frame_size) {
  const std::string_view after = stream_.peek(frame_size + header_size).substr(frame_size);
  // Headers nested in each other's payloads could make searching quadratic, so it has an allowance.
  bytes_rechecked_ += static_cast<std::int64_t>(frame_size);
  const std::int64_t frame_end = stream_.offset() + static_cast<std::int64_t>(frame_size);
  if (!after.empty() && !parse_header(after) && bytes_rechecked_ <= 8 * frame_end) {
    fail_and_search(FaultKind::payload_crc);
  }
  stream_.advance(frame_size);
  fail(FaultKind::payload_crc, {}, exact_cost(1));
}

/// The bytes ran out. If the compression layer is why, that is the fault to report.
void RecordReader::fail_short(FaultKind kind) {
  if (stream_.ending() == Ending::clean) fail_and_search(kind);
  const bool is_cut = stream_.ending() == Ending::truncated;
  const LostSpan span{last_, "record", is_cut, frame_size_in(stream_.peek(header_size))};
  stream_.pass_ending();
  fail(is_cut ? FaultKind::truncated_stream : FaultKind::corrupt_stream, {},
       estimated_cost(span, stream_));
}

void RecordReader::fail_and_search(FaultKind kind, std::string_view detail) {
  const std::string header(stream_.peek(header_size).substr(0, header_size));
  find_next_header();
  fail(kind, detail, cost_since(header, kind));
}

void RecordReader::fail(FaultKind kind, std::string_view detail, const Cost& cost) {
  next_record_ += cost.loss.records;
  throw RecordFault(kind, last_, detail, cost);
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
}

/// Of the bytes that a search has passed, which began with `header`.
Cost RecordReader::cost_since(std::string_view header, FaultKind kind) {
  if (kind == FaultKind::length_crc && half_fits(header, stream_.offset() - last_.offset)) {
    return exact_cost(1);
  }
  if (const std::int64_t records = records_lost_by_index()) return exact_cost(records);
  const std::string_view next = stream_.peek(header_size);
  const bool is_cut =
      next.empty() && (kind == FaultKind::truncated_header ||
                       kind == FaultKind::truncated_payload || kind == FaultKind::truncated_footer);
  return estimated_cost({last_, "record", is_cut, frame_size_in(next.empty() ? header : next)},
                        stream_);
}

/// 0 unless the index agrees on where the loss began, and on where it ends or that the file is cut.
std::int64_t RecordReader::records_lost_by_index() {
  if (is_compressed()) return 0;
  if (!listed_) listed_ = listed_offsets(file_).value_or(Offsets());
  if (last_.record >= std::ssize(*listed_) || (*listed_)[last_.record] != last_.offset) return 0;
  auto end = std::ranges::lower_bound(*listed_, stream_.offset());
  if (end == listed_->end()) return 0;
  if (*end != stream_.offset()) {
    if (stream_.offset() < file_.size()) return 0;
    end = listed_->end() - 1;
  }
  return end - listed_->begin() - last_.record;
}

void throw_cannot_index(const RecordFault& fault) {
  throw Error(
      "tfrecord",
      fault.problem() +
          ", so the file cannot be indexed. `recordtool repair` can save the other records.",
      fault.origin());
}

Offsets build_index(const SourceFile& file) {
  ByteStream stream = open_records(open_to_read_forwards(file));
  if (stream.compression() != Compression::none) {
    throw Error(
        "tfrecord",
        "a compressed file can only be read from its start. For random access, write it out "
        "plain, as `gunzip FILE` or `recordtool repair FILE -o PLAIN_FILE` does.",
        {.file = file.name()});
  }
  Offsets offsets{0};
  while (const std::uint64_t left = *stream.remaining()) {
    const auto length = parse_header(stream.peek(header_size));
    if (!length || *length > max_record_size || header_size + *length + footer_size > left) break;
    offsets.push_back(offsets.back() +
                      static_cast<std::int64_t>(header_size + *length + footer_size));
    stream.skip_to(offsets.back());
  }
  // Either this is the end, or the reader knows what to call the damage.
  if (RecordReader(file, std::ssize(offsets) - 1, offsets.back()).next()) {
    throw Error("tfrecord", "the file changed while it was being indexed.", {.file = file.name()});
  }
  return offsets;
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

#include "record/framing/random_reader.hpp"

#include <algorithm>

#include "lib/core/internals.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/waiting.hpp"
#include "record/framing/frame.hpp"
#include "record/framing/reader.hpp"

namespace headrace {

RandomRecordReader::RandomRecordReader(const std::vector<SourceFile>& files)
    : is_remote_(std::ranges::any_of(files, &SourceFile::is_remote)) {
  for (const SourceFile& file : files) shards_.push_back({file, {}});
  for_each_file(files, [&](std::size_t i) {
    std::optional<Offsets> offsets = read_index(files[i]);
    if (!offsets) offsets = build_index(files[i]);
    offsets->shrink_to_fit();
    shards_[i].offsets = std::move(*offsets);
  });
  for (const Shard& shard : shards_) firsts_.push_back(count() + std::ssize(shard.offsets) - 1);
}

Origin RandomRecordReader::read(std::int64_t number, std::string& payload) const {
  const Frame frame = find(number);
  // The frame is read into the payload's own memory, and then trimmed.
  resize_to_overwrite(payload, frame.size);
  payload.resize(file_of(frame.shard)->read(frame.origin.offset, payload));
  return unwrap(frame, payload);
}

RandomRecordReader::PendingRead RandomRecordReader::begin_read(std::int64_t number) const {
  const Frame frame = find(number);
  if (!is_url(frame.origin.file)) {  // Such a file would have to stay open meanwhile.
    return {0, [this, number](std::string& payload) { return read(number, payload); }};
  }
  const std::shared_ptr<File> file = file_of(frame.shard);
  const Fetch fetch = file->fetch(frame.origin.offset, frame.size);
  return {frame.size, [frame, file, fetch](std::string& payload) {
            payload = fetch();
            return unwrap(frame, payload);
          }};
}

RandomRecordReader::Frame RandomRecordReader::find(std::int64_t number) const {
  const std::size_t shard = std::ranges::upper_bound(firsts_, number) - firsts_.begin() - 1;
  const Offsets& offsets = shards_[shard].offsets;
  const std::int64_t record = number - firsts_[shard];
  return {
      .shard = shard,
      .origin = {.file = shards_[shard].file.name(), .record = record, .offset = offsets[record]},
      .size = offsets[record + 1] - offsets[record]};
}

Origin RandomRecordReader::unwrap(const Frame& frame, std::string& bytes) {
  const Origin& origin = frame.origin;
  if (std::ssize(bytes) < frame.size) throw RecordFault(FaultKind::truncated_payload, origin);
  const std::optional<std::uint64_t> length = parse_header(bytes);
  if (!length) {
    throw RecordFault(FaultKind::length_crc, origin, "either the file or its index is damaged");
  }
  if (*length != bytes.size() - header_size - footer_size) {
    throw Error("tfrecord", "the index does not fit the file. `recordtool index` writes it anew.",
                origin);
  }
  if (!parse_payload(bytes)) throw RecordFault(FaultKind::payload_crc, origin);
  bytes.erase(0, header_size).resize(*length);
  return origin;
}

std::shared_ptr<File> RandomRecordReader::file_of(std::size_t shard) const {
  OpenFile& place = open_files_[shard % open_files_.size()];
  const std::lock_guard lock(place.mutex);
  if (!place.file || place.shard != shard) {
    place.file = shards_[shard].file.open();
    place.shard = shard;
  }
  return place.file;
}

}  // namespace headrace

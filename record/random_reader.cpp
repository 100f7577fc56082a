#include "record/random_reader.hpp"

#include <algorithm>

#include "lib/internals.hpp"
#include "lib/paths.hpp"
#include "record/frame.hpp"
#include "record/reader.hpp"

namespace headrace {

RandomRecordReader::RandomRecordReader(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    std::optional<Offsets> offsets = read_index(path);
    if (!offsets) offsets = build_index(path);
    offsets->shrink_to_fit();
    firsts_.push_back(count() + std::ssize(*offsets) - 1);
    shards_.push_back({.path = lasting_name(path), .offsets = std::move(*offsets)});
  }
}

Origin RandomRecordReader::read(std::int64_t number, std::string& payload) const {
  const std::size_t shard = std::ranges::upper_bound(firsts_, number) - firsts_.begin() - 1;
  const Offsets& offsets = shards_[shard].offsets;
  const std::int64_t record = number - firsts_[shard];
  const Origin origin{.file = shards_[shard].path, .record = record, .offset = offsets[record]};

  // The frame is read into the payload's own memory, and then trimmed.
  const std::size_t frame_size = offsets[record + 1] - offsets[record];
  resize_to_overwrite(payload, frame_size);
  if (file_of(shard)->read(origin.offset, payload) < frame_size) {
    throw RecordFault(FaultKind::truncated_payload, origin);
  }
  const std::optional<std::uint64_t> length = parse_header(payload);
  if (!length) {
    throw RecordFault(FaultKind::length_crc, origin, "either the file or its index is damaged");
  }
  if (*length != frame_size - header_size - footer_size) {
    throw Error("tfrecord", "the index does not fit the file. `recordtool index` writes it anew.",
                origin);
  }
  if (!parse_payload(payload)) throw RecordFault(FaultKind::payload_crc, origin);
  payload.erase(0, header_size).resize(*length);
  return origin;
}

std::shared_ptr<File> RandomRecordReader::file_of(std::size_t shard) const {
  OpenFile& place = open_files_[shard % open_files_.size()];
  const std::lock_guard lock(place.mutex);
  if (!place.file || place.shard != shard) {
    place.file = open_file(std::string(shards_[shard].path));
    place.shard = shard;
  }
  return place.file;
}

}  // namespace headrace

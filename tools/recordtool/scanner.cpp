#include "recordtool/scanner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/text.hpp"
#include "lib/io/file.hpp"

namespace headrace::recordtool {

Scanner::Scanner(std::span<const SourceFile> files) : files_(files.begin(), files.end()) {
  std::vector<FileExtent> extents;
  for (const SourceFile& file : files) {
    bytes_in_all_ += file.size();
    extents.push_back({file});
  }
  sequence_ = make_file_sequence(std::move(extents));
}

std::int64_t Scanner::scan_next(const OnRecord& on_record, const OnFault& on_fault) {
  constexpr std::int64_t bytes_between_updates = 1 << 20;
  const SourceFile& file = files_[files_done_];
  RecordReader reader(file, sequence_->open(files_done_++, 0), 0, 0);
  // Offsets count inflated bytes, so a compressed file moves the bar only as it ends.
  const bool plain = !reader.is_compressed();
  const std::int64_t records_before = records_;
  std::int64_t next_update = 0;
  while (true) {
    try {
      const std::optional<std::string_view> payload = reader.next();
      if (!payload) break;
      ++records_;
      if (on_record) on_record(*payload, reader.origin());
    } catch (const RecordFault& fault) {
      bar_.clear();
      on_fault(fault);
    }
    if (reader.next_offset() >= next_update) {
      show_progress(plain ? reader.next_offset() : 0);
      next_update = reader.next_offset() + bytes_between_updates;
    }
  }
  bytes_done_ += file.size();
  if (bytes_done_ >= bytes_in_all_) bar_.clear();
  return records_ - records_before;
}

void Scanner::show_progress(std::int64_t bytes_in_file) {
  const auto all = static_cast<double>(std::max<std::int64_t>(bytes_in_all_, 1));
  bar_.update(
      {.done = records_, .fraction = static_cast<double>(bytes_done_ + bytes_in_file) / all});
}

std::string describe_fault(const RecordFault& fault) {
  return fmt::format("record {} at byte {}: {}", with_commas(fault.origin().record),
                     with_commas(fault.origin().offset), name_of(fault.kind()));
}

Json fault_as_json(const RecordFault& fault) {
  const Origin origin = fault.origin();
  return {{"file", origin.file},
          {"record", origin.record},
          {"offset", origin.offset},
          {"kind", name_of(fault.kind())}};
}

}  // namespace headrace::recordtool

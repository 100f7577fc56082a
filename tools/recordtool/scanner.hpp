#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/progress.hpp"
#include "lib/io/file_sequence.hpp"
#include "record/framing/reader.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

/// Reads files from end to end, past any damage, under one progress bar.
class Scanner {
 public:
  using OnRecord = std::function<void(std::string_view payload, const Origin& origin)>;
  using OnFault = std::function<void(const RecordFault& fault)>;

  /// `files` are all that will be scanned, in order.
  explicit Scanner(std::span<const SourceFile> files);

  /// Calls one function or the other for each record of the next file, and returns the number of
  /// intact ones. `on_fault` may print.
  std::int64_t scan_next(const OnRecord& on_record, const OnFault& on_fault);

 private:
  void show_progress(std::int64_t bytes_in_file);

  std::vector<SourceFile> files_;
  std::shared_ptr<FileSequence> sequence_;
  std::size_t files_done_ = 0;
  terminal::ProgressBar bar_{"records"};
  std::int64_t records_ = 0;
  std::int64_t bytes_done_ = 0;  // In the files that are finished.
  std::int64_t bytes_in_all_ = 0;
};

/// As in "record 3 at byte 1,024: payload_crc".
std::string describe_fault(const RecordFault& fault);

Json fault_as_json(const RecordFault& fault);

}  // namespace headrace::recordtool

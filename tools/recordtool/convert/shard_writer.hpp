#pragma once

#include <cstddef>
#include <future>
#include <headrace/record.hpp>
#include <string>
#include <vector>

namespace headrace::recordtool {

/// Writes one shard, a block at a time on another thread, so that several compress at once. A call
/// may throw the Error of an earlier one.
class ShardWriter {
 public:
  ShardWriter(const std::string& path, Compression compression);

  void write(std::string record);

  /// Starts on the records that wait for their block to fill.
  void flush();

  void close();

 private:
  RecordWriter writer_;
  std::vector<std::string> block_;
  std::size_t block_bytes_ = 0;
  std::future<void> writing_;  // Last, so that its destructor waits while the writer still exists.
};

}  // namespace headrace::recordtool

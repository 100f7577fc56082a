#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <headrace/error.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/file.hpp"
#include "record/framing/index.hpp"

namespace headrace {

/// Reads any record of a list of plain TFRecord files, from any thread. It takes 8 bytes a record,
/// and keeps few files open.
class RandomRecordReader {
 public:
  /// Reads each file's index, or builds it.
  explicit RandomRecordReader(const std::vector<SourceFile>& files);

  std::int64_t count() const { return firsts_.back(); }

  /// Reads a record by its number across all files, and verifies both checksums.
  Origin read(std::int64_t number, std::string& payload) const;

  /// Whether a read may take a round trip, so that many should be begun ahead of their turn.
  bool is_remote() const { return is_remote_; }

  struct PendingRead {
    std::int64_t bytes;
    std::function<Origin(std::string& payload)> finish;  ///< Does what read() would.
  };
  PendingRead begin_read(std::int64_t number) const;

 private:
  struct Frame {
    std::size_t shard;
    Origin origin;
    std::int64_t size;
  };
  struct Shard {
    SourceFile file;
    Offsets offsets;
  };
  struct OpenFile {
    std::mutex mutex;
    std::size_t shard = 0;
    std::shared_ptr<File> file;
  };

  Frame find(std::int64_t number) const;
  static Origin unwrap(const Frame& frame, std::string& bytes);
  std::shared_ptr<File> file_of(std::size_t shard) const;

  bool is_remote_;
  std::vector<Shard> shards_;
  std::vector<std::int64_t> firsts_{0};  // Each shard's first record, and then the count.

  // Shard i may use place i % 64. With random reads, a cleverer cache would hit no more often.
  mutable std::array<OpenFile, 64> open_files_;
};

}  // namespace headrace

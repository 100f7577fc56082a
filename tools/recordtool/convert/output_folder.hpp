#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace headrace::recordtool {

/// As in "data-00002-of-00004.tfrecord".
std::string shard_name(std::int64_t shard, std::int64_t shards);

/// Where a dataset is written. Shards gather in a hidden folder inside it, and move out only when
/// all are whole, so a failure leaves what was there before. A kill leaves the hidden folder too,
/// which readers pass over and the next run removes.
class OutputFolder {
 public:
  /// Creates and locks it. Throws Error if another process has it, or if it holds anything visible
  /// and `force` is off.
  OutputFolder(const std::string& path, bool force);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Removes what was not published.
  ~OutputFolder();

  /// The folder to write a part's shards in. A part is a subfolder's name, or empty.
  std::filesystem::path stage(const std::string& part);

  /// Replaces the shards of each staged part, and returns the other files that it found there.
  std::vector<std::string> publish();

 private:
  void lock();
  void check_empty() const;
  void release() noexcept;

  std::filesystem::path path_;
  std::filesystem::path staging_;
  std::vector<std::string> parts_;
  bool created_ = false;
  bool locked_ = false;
  int descriptor_ = -1;
};

}  // namespace headrace::recordtool

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::recordtool {

/// Readers of a folder pass over it, as they do any .txt file.
constexpr const char* class_list_name = "classes.txt";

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

  /// Adds a file to go directly in the folder.
  void stage_sidecar(const std::string& name, std::string_view text);

  /// Replaces the sidecars and each staged part's shards, and returns the other files that it found
  /// there.
  std::vector<std::string> publish();

 private:
  void lock();
  void check_empty() const;
  void release() noexcept;

  std::filesystem::path path_;
  std::filesystem::path staging_;
  std::vector<std::string> parts_;
  std::vector<std::string> sidecars_;
  bool created_ = false;
  bool locked_ = false;
  int descriptor_ = -1;
};

}  // namespace headrace::recordtool

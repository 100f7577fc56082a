#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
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

  /// Adds a part: a subfolder's name, or empty. Its shards are to be written in staged(part).
  void stage(const std::string& part);
  std::filesystem::path staged(const std::string& part) const { return staging_ / part; }

  /// For a file that is never published.
  std::filesystem::path scratch_path() const { return staging_ / ".scratch"; }

  void stage_class_list(std::string text);

  /// Throws Error if the new class list would misname the classes of shards that stay.
  void check_class_list() const;

  /// Replaces the class list, and the shards in the folder and in each staged part. Returns what
  /// else it found in those.
  std::vector<std::string> publish();

 private:
  void lock();
  void check_empty() const;
  bool is_staged(const std::string& name) const;
  void release() noexcept;

  std::filesystem::path path_;
  std::filesystem::path staging_;
  std::vector<std::string> parts_;
  std::string class_list_;  // Empty if there is none.
  bool created_ = false;
  bool locked_ = false;
  int descriptor_ = -1;
};

}  // namespace headrace::recordtool

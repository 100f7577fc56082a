#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ocr/model/read_file.hpp"
#include "ocr/training/checkpoint.hpp"

namespace headrace::ocr {

/// The checkpoints and model files of one run, held against other processes while this object
/// lasts. The model files are copies of parts of the newest checkpoint and are written after it, so
/// whenever a process dies, the next save() makes the directory whole. Failures throw
/// std::runtime_error, naming the file.
class ModelDirectory {
 public:
  /// Makes the directory if need be, locks it, and removes what a killed process left unfinished.
  explicit ModelDirectory(std::filesystem::path path);

  /// The newest intact checkpoint, or nothing if no run has begun here. Newer, damaged ones are set
  /// aside, with a call of `warn` for each. Throws if there is a run, but no way to continue it.
  std::optional<Checkpoint> load(const std::function<void(std::string_view)>& warn);

  /// Writes the checkpoint and its models, and then removes all but the newest `keep` checkpoints.
  /// On a file system with no locks, it throws if the directory has been opened again since.
  void save(const Checkpoint& checkpoint, int keep);

  /// The steps and path of each checkpoint.
  std::map<std::int64_t, std::filesystem::path> checkpoints() const;

 private:
  void lock();
  void claim_without_lock();
  void require_claim() const;
  void require_no_models() const;

  std::filesystem::path path_;
  Stream lock_{nullptr, std::fclose};
  std::optional<std::string> claim_;
};

}  // namespace headrace::ocr

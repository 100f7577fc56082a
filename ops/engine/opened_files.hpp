#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ops/plan/node.hpp"

namespace headrace {

/// The files of one dataset that a function made.
struct FilesPrint {
  std::uint64_t key = 0;  ///< A hash of their names, and of the dataset's place in the run.
  std::uint32_t contents = 0;
};

/// The files that a run meets only as it goes, which its plan's fingerprint cannot cover. A cursor
/// checks the datasets that are open at it. Resuming also reads on from there, so a position lists
/// the files that were opened since. Any thread may call this.
class OpenedFiles {
 public:
  /// Before anything is opened.
  void expect(const std::vector<FilesPrint>& saved);

  /// Returns a checksum of the dataset's ops and of samples of its files. Throws Error if those
  /// were expected to be others.
  std::uint32_t open(const Node& made, std::uint64_t place);

  /// How many datasets of files have been opened so far.
  std::int64_t count() const { return count_.load(std::memory_order_relaxed); }

  /// Those after the first `count`, or the latest few hundred of them.
  std::vector<FilesPrint> since(std::int64_t count);

  /// A function may make a dataset of the same file in each epoch, or of one from list_files. This
  /// throws StorageError if a file is not the version that the run first saw.
  void note_versions(const std::vector<SourceFile>& files);

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> expected_;
  std::atomic<std::int64_t> count_ = 0;

  std::mutex mutex_;
  std::deque<FilesPrint> latest_;
  std::unordered_map<std::string, SourceFile> versions_;
};

}  // namespace headrace

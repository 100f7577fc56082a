#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "ops/sources/open_files.hpp"

namespace headrace {

/// The indexes of steps that one pass reads. Any may go missing or turn out to be damaged
/// meanwhile. Any thread may call it.
class OpenIndexes {
 public:
  /// The files must outlast this.
  OpenIndexes(const std::vector<SourceFile>& files, const std::vector<SourceFile>& indexes);

  /// Throws StorageError if it has gone or changed.
  std::shared_ptr<const File> get(std::size_t number);

  /// Finds or makes the index anew, but only once, as it may be the data that fails.
  void renew(std::size_t number);

 private:
  const std::vector<SourceFile>& files_;
  const std::vector<SourceFile>& indexes_;
  OpenFiles open_;

  std::mutex mutex_;
  std::vector<std::optional<SourceFile>> renewed_;
};

}  // namespace headrace

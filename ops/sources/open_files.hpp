#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "lib/io/source_file.hpp"

namespace headrace {

/// The files that one reader at random keeps open. All such readers together use a quarter of the
/// process's limit. Any further file is opened for each use, since with random reads a cleverer
/// cache would hit no more often. Any thread may call it.
class OpenFiles {
 public:
  explicit OpenFiles(const std::vector<SourceFile>& files);
  OpenFiles(const OpenFiles&) = delete;
  OpenFiles& operator=(const OpenFiles&) = delete;
  ~OpenFiles();

  std::shared_ptr<const File> get(std::size_t number);

 private:
  const std::vector<SourceFile>& files_;
  std::size_t limit_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const File>> open_;
  std::size_t count_ = 0;
};

}  // namespace headrace

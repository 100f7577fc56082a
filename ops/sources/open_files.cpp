#include "ops/sources/open_files.hpp"

#include <sys/resource.h>

#include <atomic>

namespace headrace {
namespace {

std::atomic<std::size_t> files_kept_open = 0;

std::size_t most_files_kept_open() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur / 4;
}

}  // namespace

OpenFiles::OpenFiles(const std::vector<SourceFile>& files)
    : files_(files), limit_(most_files_kept_open()), open_(files.size()) {}

OpenFiles::~OpenFiles() { files_kept_open -= count_; }

std::shared_ptr<const File> OpenFiles::get(std::size_t number) {
  std::unique_lock lock(mutex_);
  if (open_[number]) return open_[number];
  lock.unlock();
  std::shared_ptr<const File> file = files_[number].open();
  lock.lock();
  if (!open_[number] && files_kept_open < limit_) {
    open_[number] = file;
    ++count_;
    ++files_kept_open;
  }
  return file;
}

}  // namespace headrace

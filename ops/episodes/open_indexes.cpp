#include "ops/episodes/open_indexes.hpp"

#include "record/steps/cache.hpp"

namespace headrace {

OpenIndexes::OpenIndexes(const std::vector<SourceFile>& files,
                         const std::vector<SourceFile>& indexes)
    : files_(files), indexes_(indexes), open_(indexes), renewed_(indexes.size()) {}

std::shared_ptr<const File> OpenIndexes::get(std::size_t number) {
  std::unique_lock lock(mutex_);
  const std::optional<SourceFile> renewed = renewed_[number];
  lock.unlock();
  return renewed ? renewed->open() : open_.get(number);
}

void OpenIndexes::renew(std::size_t number) {
  const std::lock_guard lock(mutex_);
  if (renewed_[number]) return;
  step_index::discard(indexes_[number]);
  renewed_[number] = step_index::find_or_make({&files_[number], 1}, [](auto&&...) {}).front();
}

}  // namespace headrace

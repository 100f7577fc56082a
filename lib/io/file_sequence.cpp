#include "lib/io/file_sequence.hpp"

#include <algorithm>
#include <utility>

#include "lib/base/url.hpp"
#include "lib/io/remote/remote.hpp"

namespace headrace {
namespace {

class LocalSequence final : public FileSequence {
 public:
  explicit LocalSequence(std::vector<FileExtent> extents) : extents_(std::move(extents)) {}

  std::unique_ptr<File> open(std::size_t number, std::int64_t /*offset*/) override {
    return open_file(extents_[number].path);
  }

 private:
  std::vector<FileExtent> extents_;
};

}  // namespace

std::shared_ptr<FileSequence> make_file_sequence(std::vector<FileExtent> extents,
                                                 const FileSequenceOptions& options) {
  if (std::ranges::any_of(extents, is_url, &FileExtent::path)) {
    return remote::make_sequence(std::move(extents), options);
  }
  return std::make_shared<LocalSequence>(std::move(extents));
}

std::unique_ptr<File> open_to_read_forwards(const std::string& path, std::int64_t offset) {
  return is_url(path) ? remote::open_to_read_forwards(path, offset) : open_file(path);
}

}  // namespace headrace

#include "lib/io/object_file.hpp"

#include <algorithm>

namespace headrace {

std::size_t ObjectFile::read(std::int64_t offset, std::span<char> into) const {
  const std::int64_t end = std::min(offset + std::ssize(into), size());
  if (end <= offset) return 0;
  if (const std::int64_t in_tail = offset - object_->tail_begin(); in_tail >= 0) {
    return object_->tail().body().copy(into.data(), into.size(), in_tail);
  }
  return object_->download({offset, end})->body().copy(into.data(), into.size());
}

Fetch ObjectFile::fetch(std::int64_t offset, std::int64_t size) const {
  const remote::ByteRange range{offset, std::min(offset + size, object_->size())};
  if (range.end <= range.begin) return File::fetch(offset, size);
  return [this, range, download = object_->download(range)] {
    // An outage that has passed before the bytes are needed does no harm.
    return (download->is_lost() ? object_->download(range) : download)->body();
  };
}

}  // namespace headrace

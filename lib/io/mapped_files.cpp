#include "lib/io/mapped_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "lib/threads/lazy.hpp"
#include "lib/threads/quota.hpp"

namespace headrace {
namespace {

/// What the whole process may still map.
class MappingAllowance {
 public:
  MappingAllowance() {
    const std::int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    bytes_ = std::min(machine, read_quota().memory_bytes.value_or(machine)) / 8;
  }

  bool take(std::int64_t size) const {
    const bool has_bytes = (bytes_ -= size) >= 0;
    if (--count_ >= 0 && has_bytes) return true;
    give_back(size);
    return false;
  }

  void give_back(std::int64_t size) const {
    bytes_ += size;
    ++count_;
  }

 private:
  mutable std::atomic<std::int64_t> bytes_;
  mutable std::atomic<std::int64_t> count_ = 20'000;  // Linux allows a process about 65,000.
};

void unmap(const char* address, std::int64_t size) {
  munmap(const_cast<char*>(address), size);
  lasting<MappingAllowance>().give_back(size);
}

void drop_front(std::span<iovec>& pieces, std::size_t bytes) {
  while (!pieces.empty() && bytes >= pieces.front().iov_len) {
    bytes -= pieces.front().iov_len;
    pieces = pieces.subspan(1);
  }
  if (pieces.empty()) return;
  pieces.front() = {static_cast<char*>(pieces.front().iov_base) + bytes,
                    pieces.front().iov_len - bytes};
}

}  // namespace

MappedFiles::MappedFiles(const std::vector<SourceFile>& files)
    : files_(files), addresses_(files.size()) {}

MappedFiles::~MappedFiles() {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (addresses_[i] != nullptr && addresses_[i] != &refused)
      unmap(addresses_[i], files_[i].size());
  }
}

const char* MappedFiles::map(std::size_t number) {
  const SourceFile& source = files_[number];
  const std::unique_ptr<File> file = source.open();
  const char* ours = &refused;
  if (lasting<MappingAllowance>().take(source.size())) {
    void* address = mmap(nullptr, source.size(), PROT_READ, MAP_SHARED, file->descriptor(), 0);
    if (address == MAP_FAILED) lasting<MappingAllowance>().give_back(source.size());
    if (address != MAP_FAILED) ours = static_cast<const char*>(address);
  }
  const char* known = nullptr;
  const bool is_first = addresses_[number].compare_exchange_strong(known, ours);
  if (!is_first && ours != &refused) unmap(ours, source.size());
  return find(number);
}

PieceCopier::~PieceCopier() {
  for (const int end : pipe_) {
    if (end >= 0) close(end);
  }
}

std::span<const char> PieceCopier::copy(std::span<const std::span<const char>> pieces) {
  if (pipe_[0] < 0 && pipe2(pipe_.data(), O_CLOEXEC | O_NONBLOCK) != 0) return {};
  std::vector<iovec> all;
  all.reserve(pieces.size());
  std::size_t size = 0;
  for (const std::span<const char> piece : pieces) {
    // Unlike a load, a prefetch cannot fault.
    for (std::size_t at = 0; at < std::min<std::size_t>(piece.size(), 512); at += 64) {
      __builtin_prefetch(&piece[at]);
    }
    all.push_back({const_cast<char*>(piece.data()), piece.size()});
    size += piece.size();
  }
  if (bytes_.size() < size) bytes_.resize(size);
  std::span<iovec> left = all;
  for (std::size_t done = 0; done < size;) {
    const ssize_t sent =
        writev(pipe_[1], left.data(), std::min(static_cast<int>(left.size()), IOV_MAX));
    if (sent <= 0 || read(pipe_[0], &bytes_[done], sent) != sent) return {};
    drop_front(left, sent);
    done += sent;
  }
  return std::span(bytes_).first(size);
}

}  // namespace headrace

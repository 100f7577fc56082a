#pragma once

// Many small reads in a few system calls. One for each read would cost several times the copying.
//
// Touching a mapped file that has been cut kills the process. So we never do: the kernel copies the
// pieces through a pipe, and tells us if it cannot.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/io/source_file.hpp"

namespace headrace {

/// Files, each mapped on first use. That holds no descriptor, but pages that have been read count
/// as the process's resident memory, although they are the system's cache. So the process maps at
/// most an eighth of the memory that it may use. Any thread may call it.
class MappedFiles {
 public:
  explicit MappedFiles(const std::vector<SourceFile>& files);
  MappedFiles(const MappedFiles&) = delete;
  MappedFiles& operator=(const MappedFiles&) = delete;
  ~MappedFiles();

  /// Where a file starts, for a PieceCopier alone. Null if it cannot be mapped.
  const char* find(std::size_t number) {
    const char* known = addresses_[number];
    return known == nullptr ? map(number) : (known == &refused ? nullptr : known);
  }

 private:
  static constexpr char refused = 0;

  const char* map(std::size_t number);

  const std::vector<SourceFile>& files_;
  std::vector<std::atomic<const char*>> addresses_;
};

/// Copies pieces of mapped files. One thread at a time may call it.
class PieceCopier {
 public:
  PieceCopier() = default;
  PieceCopier(const PieceCopier&) = delete;
  PieceCopier& operator=(const PieceCopier&) = delete;
  ~PieceCopier();

  /// Their bytes, end to end, until the next call. Empty if that fails, for whatever reason.
  std::span<const char> copy(std::span<const std::span<const char>> pieces);

 private:
  std::array<int, 2> pipe_{-1, -1};
  std::vector<char> bytes_;
};

}  // namespace headrace

#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "lib/io/file.hpp"

namespace headrace {

/// What tells one state of a local file from another. The device is no part of it, since NFS gets
/// a new one with each mount, and nor is the status time, which a new link or owner moves.
struct DiskVersion {
  std::int64_t size = 0;
  std::chrono::nanoseconds modified{};
  std::uint64_t inode = 0;

  bool operator==(const DiskVersion&) const = default;
};

/// Throws StorageError for all but a regular file. A pipe, say, could wait for ever.
DiskVersion version_on_disk(const std::string& path);

/// Whether it is certain that the file is still that version. It opens nothing.
bool is_still_on_disk(const std::string& path, const DiskVersion& version);

/// Throws StorageError unless the file is still that version.
std::unique_ptr<File> open_on_disk(const std::string& path, const DiskVersion& version);

}  // namespace headrace

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "lib/io/file.hpp"
#include "lib/io/remote/object.hpp"

namespace headrace {

/// One version of a file or an object, noted when it was found: on a disk its size, time and inode,
/// and on a server its size and ETag or generation. Reading gives that version's bytes, or throws
/// StorageError. It is cheap to copy, holds no open file, and any thread may call it.
class SourceFile {
 public:
  /// Looks it up now. Throws StorageError if there is no such regular file or object.
  explicit SourceFile(const std::string& path);

  /// What a listing or a look-up has found.
  explicit SourceFile(remote::Found found);

  /// As it was given. A URL may hold secrets, so messages take name().
  const std::string& path() const;

  /// The path without secrets. The string lasts as long as the process, so rows can point to it.
  const std::string& name() const;

  std::int64_t size() const;

  /// Throws StorageError if the file has gone or changed. For an object, the first read tells. Each
  /// read of an object is a request of its own: see lib/io/file_sequence.hpp for reading ahead.
  std::unique_ptr<File> open() const;

  /// PATH.idx, if there is one. An object's was noted with it. A local file's is looked up now, so
  /// that indexing files does no harm to a job that reads them.
  std::optional<SourceFile> index() const;

  /// Whether it is certain that a local file has not changed. If not, open() can tell why.
  bool is_as_it_was() const;

  /// For two that were found under one path.
  bool is_same_version(const SourceFile& other) const;

  /// What tells this version from others of the file, as text.
  std::string version() const;

  bool is_remote() const { return remote().object != nullptr; }

  /// Empty for a local file.
  const remote::Found& remote() const;

 private:
  struct Noted;
  std::shared_ptr<const Noted> noted_;
};

/// All the bytes of a small file. Throws StorageError, before reading, if it has more than `limit`.
std::string read_whole(const SourceFile& file, std::int64_t limit);

/// Calls `work` with each file's number, on enough threads that the waits for a server or a disk
/// overlap. The first failure ends the others' waits, and is thrown.
void for_each_file(std::span<const SourceFile> files,
                   const std::function<void(std::size_t number)>& work);

/// A checksum of the file's size and of samples from its first byte to its last. The name, the time
/// and the storage have no say, so a folder can be copied or uploaded. A dataset's files share 256
/// reads and 16 MiB, but each has at least 3 reads of 1 KiB. One that fits its share is read whole.
/// Saved positions hold the result, so it is fixed for all releases.
std::uint32_t sample_checksum(const SourceFile& file, std::size_t files_in_dataset);

}  // namespace headrace

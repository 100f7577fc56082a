#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/storage_error.hpp"

namespace headrace {

/// Waits for bytes that are on their way. Destroying it gives them up.
using Fetch = std::function<std::string()>;

/// One version of a local file or of a URL's object, open for reading at any offset, from any
/// thread. Failures throw StorageError. SourceFile opens these.
class File {
 public:
  virtual ~File() = default;

  /// As it was given. A URL may hold secrets, so messages take without_secrets() of it.
  virtual const std::string& path() const = 0;

  virtual std::int64_t size() const = 0;

  /// Returns how many bytes it read, which is fewer than asked only where size() ends. It notices a
  /// file that was cut, but not one that was overwritten in place.
  virtual std::size_t read(std::int64_t offset, std::span<char> into) const = 0;

  /// Throws unless all that was read so far is of this version. It costs a system call, so call it
  /// after a block or a group of reads, and before their bytes are used or called damaged.
  virtual void check_unchanged() const = 0;

  /// The system's, or -1 for an object.
  virtual int descriptor() const { return -1; }

  /// Begins a read_part(), so that many round trips can overlap. The file must outlast the result.
  virtual Fetch fetch(std::int64_t offset, std::int64_t size) const;
};

/// On a disk.
bool file_exists(const std::string& path);

/// Up to `size` bytes from `offset` on.
std::string read_part(const File& file, std::int64_t offset, std::int64_t size);

/// Throws Error for a URL.
void check_can_write_to(const std::string& path);

struct Renaming {
  std::string from;
  std::string to;
};

/// Gives the files of a set of shards their names, none of which may be taken. If that fails for
/// one, it takes the others back. Readers refuse a set that lacks a shard, and the first file comes
/// last, so not even a kill leaves a part that passes for the whole.
void publish_together(std::span<const Renaming> files);

/// A file that takes its name only once it is whole and on the disk. Until then it has a hidden
/// one. Failures throw Error, naming the file.
class NewFile {
 public:
  /// One of many is open only while it is written to, as a process may have few files open.
  enum class Company : std::uint8_t { few, many };

  NewFile(std::string path, bool overwrite, Company company = Company::few);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;

  /// Discards the file unless it was committed.
  ~NewFile();

  /// Buffered.
  void write(std::string_view bytes);

  void commit();

  /// Or else: puts it on the disk, for publish_together(). This must outlast that.
  Renaming finish();

 private:
  void write_through(std::string_view bytes);
  void close_descriptor();

  std::string path_;
  bool overwrite_;
  Company company_;
  std::string hidden_path_;
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace headrace

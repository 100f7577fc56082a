#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <headrace/error.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

/// A file's bytes cannot be had from its server. That is never the fault of a row, so it stays what
/// it is when it passes through a user's function, and ignore_errors() never skips it.
class StorageError : public Error {
 public:
  StorageError(std::string_view path, std::string_view reason)
      : Error("storage", reason, {.file = path}) {}
};

/// Waits for bytes that are on their way. Destroying it gives them up.
using Fetch = std::function<std::string()>;

/// A local file or a URL's object, open for reading at any offset, from any thread. Failures throw
/// Error, naming the file.
class File {
 public:
  virtual ~File() = default;

  /// As it was given. A URL may hold secrets, so messages take without_secrets() of it.
  virtual const std::string& path() const = 0;

  /// When it was opened.
  virtual std::int64_t size() const = 0;

  /// The same for all objects, whose times tell only in which order they were uploaded.
  virtual std::chrono::system_clock::time_point modified() const = 0;

  /// Returns how many bytes it read, which is fewer than asked only at the end of the file.
  virtual std::size_t read(std::int64_t offset, std::span<char> into) const = 0;

  /// Begins a read_part(), so that many round trips can overlap. The file must outlast the result.
  virtual Fetch fetch(std::int64_t offset, std::int64_t size) const;
};

/// Refuses what is not a regular file, such as a pipe, which could wait for ever. Each read of
/// a URL is a request of its own: see lib/io/file_sequence.hpp for reading ahead.
std::unique_ptr<File> open_file(const std::string& path);

bool file_exists(const std::string& path);

/// Up to `size` bytes from `offset` on.
std::string read_part(const File& file, std::int64_t offset, std::int64_t size);

/// Throws Error for a URL.
void check_can_write_to(const std::string& path);

/// A file that takes its name only once it is whole and on the disk. Until then it has a hidden
/// one. Failures throw Error, naming the file.
class NewFile {
 public:
  NewFile(std::string path, bool overwrite);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;

  /// Discards the file unless it was committed.
  ~NewFile();

  /// Buffered.
  void write(std::string_view bytes);

  void commit();

 private:
  void write_through(std::string_view bytes);
  void take_name();

  std::string path_;
  bool overwrite_;
  std::string hidden_path_;
  int descriptor_ = -1;
  std::string buffer_;
};

}  // namespace headrace

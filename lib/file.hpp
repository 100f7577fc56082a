#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace headrace {

/// A file open for reading at any offset, from any thread. Failures throw Error, naming the file.
class File {
 public:
  virtual ~File() = default;

  /// When it was opened.
  virtual std::int64_t size() const = 0;
  virtual std::chrono::system_clock::time_point modified() const = 0;

  /// Returns how many bytes it read, which is fewer than asked only at the end of the file.
  virtual std::size_t read(std::int64_t offset, std::span<char> into) const = 0;
};

/// Refuses what is not a regular file, such as a pipe, which could wait for ever.
std::unique_ptr<File> open_file(const std::string& path);

bool file_exists(const std::string& path);

/// Up to `size` bytes from `offset` on.
std::string read_part(const File& file, std::int64_t offset, std::int64_t size);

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

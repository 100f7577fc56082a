#include "lib/io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/replace_file.hpp>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include "lib/base/url.hpp"

namespace headrace {
namespace {

[[noreturn]] void throw_file_error(const std::string& path, std::string_view reason) {
  throw Error({}, reason, {.file = path});
}

[[noreturn]] void throw_errno(const std::string& path, std::string_view action, int code = errno) {
  throw_file_error(path,
                   fmt::format("cannot {}: {}.", action, std::generic_category().message(code)));
}

[[noreturn]] void throw_exists(const std::string& path) {
  throw_file_error(path, "the file exists already. Remove it, or ask to overwrite it.");
}

std::filesystem::path folder_of(const std::string& path) {
  return std::filesystem::path(".") / std::filesystem::path(path).parent_path();
}

constexpr std::string_view unfinished_mark = ".unfinished-";

std::string unfinished_path(const std::string& path) {
  std::string name = std::filesystem::path(path).filename();
  if (name.size() > 200) name.clear();  // With the rest, it might be too long for a name.
  std::random_device entropy;
  return folder_of(path) /
         fmt::format(".{}{}{:08x}{:08x}", name, unfinished_mark, entropy(), entropy());
}

/// Makes a rename survive a power cut. Some file systems cannot, which is no reason to fail.
void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void give_name(const Renaming& file, bool overwrite) {
  if (!overwrite) {
    if (renameat2(AT_FDCWD, file.from.c_str(), AT_FDCWD, file.to.c_str(), RENAME_NOREPLACE) == 0) {
      return;
    }
    // Either the name is taken, or this is a network file system, which lacks that flag.
    if (file_exists(file.to)) throw_exists(file.to);
  }
  if (std::rename(file.from.c_str(), file.to.c_str()) != 0) throw_errno(file.to, "name the file");
}

}  // namespace

Fetch File::fetch(std::int64_t offset, std::int64_t size) const {
  return [this, offset, size] { return read_part(*this, offset, size); };
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string read_part(const File& file, std::int64_t offset, std::int64_t size) {
  std::string bytes(std::clamp<std::int64_t>(file.size() - offset, 0, size), '\0');
  bytes.resize(file.read(offset, bytes));
  return bytes;
}

void check_can_write_to(const std::string& path) {
  if (!is_url(path)) return;
  throw_file_error(path, "a URL can be read, but not written. Write to a disk, and then upload.");
}

void publish_together(std::span<const Renaming> files) {
  std::size_t waiting = files.size();
  try {
    for (; waiting > 0; --waiting) give_name(files[waiting - 1], /*overwrite=*/false);
  } catch (const Error&) {
    for (const Renaming& file : files.subspan(waiting)) unlink(file.to.c_str());
    throw;
  }
  std::set<std::filesystem::path> folders;
  for (const Renaming& file : files) folders.insert(folder_of(file.to));
  for (const std::filesystem::path& folder : folders) sync_folder(folder);
}

NewFile::NewFile(std::string path, bool overwrite, Company company)
    : path_(std::move(path)), overwrite_(overwrite), company_(company) {
  check_can_write_to(path_);
  if (file_exists(path_)) {
    if (!overwrite_) throw_exists(path_);
    if (!std::filesystem::is_regular_file(path_)) {
      throw_file_error(path_, "only a regular file can be overwritten.");
    }
  }
  hidden_path_ = unfinished_path(path_);
  descriptor_ = open(hidden_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw_errno(path_, "create the file");
  if (company_ == Company::many) close_descriptor();
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!hidden_path_.empty()) unlink(hidden_path_.c_str());
}

void NewFile::write(std::string_view bytes) {
  const std::size_t buffer_size = company_ == Company::many ? 64 << 10 : 256 << 10;
  if (buffer_.size() + bytes.size() <= buffer_size) {
    buffer_ += bytes;
    return;
  }
  write_through(buffer_);
  buffer_.clear();
  if (bytes.size() > buffer_size) {
    write_through(bytes);
  } else {
    buffer_ += bytes;
  }
  if (company_ == Company::many) close_descriptor();
}

void NewFile::commit() {
  give_name(finish(), overwrite_);
  hidden_path_.clear();
  sync_folder(folder_of(path_));
}

Renaming NewFile::finish() {
  write_through(buffer_);
  if (fsync(descriptor_) != 0) throw_errno(path_, "write the file");
  close_descriptor();
  return {hidden_path_, path_};
}

void NewFile::write_through(std::string_view bytes) {
  if (descriptor_ < 0) descriptor_ = open(hidden_path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor_ < 0) throw_errno(path_, "write the file");
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (written < 0) throw_errno(path_, "write the file");
    bytes.remove_prefix(written);
  }
}

void NewFile::close_descriptor() {
  if (close(std::exchange(descriptor_, -1)) != 0) throw_errno(path_, "write the file");
}

void replace_file(const std::string& path, std::string_view bytes) {
  NewFile file(path, true);
  file.write(bytes);
  file.commit();
}

std::string target_of_unfinished(const std::string& path) {
  const std::string name = std::filesystem::path(path).filename();
  const std::size_t mark = name.find(unfinished_mark, 1);
  return name.starts_with('.') && mark != std::string::npos ? name.substr(1, mark - 1) : "";
}

}  // namespace headrace

#include "lib/io/local_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <system_error>
#include <thread>
#include <utility>

namespace headrace {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void throw_cannot(const std::string& path, std::string_view action, int code = errno) {
  throw StorageError(
      path, fmt::format("cannot {} the file: {}.", action, std::generic_category().message(code)));
}

std::chrono::nanoseconds since_epoch(const timespec& time) {
  constexpr std::time_t latest = 9'000'000'000;  // What nanoseconds can count to.
  return std::chrono::seconds(time.tv_sec % latest) + std::chrono::nanoseconds(time.tv_nsec);
}

DiskVersion version_in(const struct stat& status) {
  return {.size = status.st_size, .modified = since_epoch(status.st_mtim), .inode = status.st_ino};
}

/// Linux stamps files from a clock that ticks every few milliseconds, so a change within the tick
/// of the last one would leave no trace.
void wait_for_tick_after(std::chrono::nanoseconds modified) {
  constexpr auto longest_tick = 10ms;
  for (timespec now{}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    if (since_epoch(now) > modified || since_epoch(now) + longest_tick < modified) return;
    std::this_thread::sleep_for(200us);
  }
}

class LocalFile final : public File {
 public:
  // Should a pipe have taken the file's place, O_NONBLOCK does not wait for its writer.
  LocalFile(std::string path, const DiskVersion& version)
      : path_(std::move(path)),
        version_(version),
        descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) throw_cannot(path_, "open");
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  const std::string& path() const override { return path_; }
  std::int64_t size() const override { return version_.size; }
  int descriptor() const override { return descriptor_; }

  std::size_t read(std::int64_t offset, std::span<char> into) const override {
    const std::size_t wanted = std::clamp<std::int64_t>(size() - offset, 0, std::ssize(into));
    for (std::size_t done = 0; done < wanted;) {
      const ssize_t got = TEMP_FAILURE_RETRY(
          pread(descriptor_, &into[done], wanted - done, offset + static_cast<off_t>(done)));
      if (got < 0) throw_cannot(path_, "read");
      if (got == 0) throw_changed("cut short");
      done += got;
    }
    return wanted;
  }

  void check_unchanged() const override {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) throw_cannot(path_, "read");
    const DiskVersion now = version_in(status);
    if (now.inode != version_.inode && has_lasting_inodes()) throw_changed("replaced");
    if (now.size < version_.size) throw_changed("cut short");
    if (now.size != version_.size || now.modified != version_.modified) throw_changed("modified");
  }

 private:
  [[noreturn]] void throw_changed(std::string_view how) const {
    throw StorageError(path_, fmt::format("the file changed while it was being read: it was {}. "
                                          "Start again to read it as it is now.",
                                          how));
  }

  /// Mounted buckets and Windows shares may number a file anew once the kernel has forgotten it.
  bool has_lasting_inodes() const {
    struct statfs system{};
    fstatfs(descriptor_, &system);
    // FUSE, CIFS, SMB2, FAT and exFAT. Older versions of <linux/magic.h> lack their names.
    constexpr std::array<std::uint32_t, 5> renumbering{0x65735546, 0xff534d42, 0xfe534d42, 0x4d44,
                                                       0x2011bab0};
    return std::ranges::count(renumbering, static_cast<std::uint32_t>(system.f_type)) == 0;
  }

  std::string path_;
  DiskVersion version_;
  int descriptor_;
};

}  // namespace

DiskVersion version_on_disk(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_cannot(path, "open");
  if (!S_ISREG(status.st_mode)) throw StorageError(path, "this is not a regular file.");
  const DiskVersion version = version_in(status);
  wait_for_tick_after(version.modified);
  return version;
}

bool is_still_on_disk(const std::string& path, const DiskVersion& version) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && version_in(status) == version;
}

std::unique_ptr<File> open_on_disk(const std::string& path, const DiskVersion& version) {
  auto file = std::make_unique<LocalFile>(path, version);
  file->check_unchanged();
  return file;
}

}  // namespace headrace

#include "record/steps/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <headrace/random.hpp>
#include <mutex>
#include <thread>

#include "lib/base/checks.hpp"
#include "lib/base/progress.hpp"
#include "lib/base/standard_error.hpp"
#include "lib/base/text.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/quota.hpp"
#include "lib/threads/waiting.hpp"
#include "record/steps/writer.hpp"

namespace headrace::step_index {
namespace {

/// Each thread holds a whole episode.
constexpr std::size_t most_threads = 8;

void stop_if_asked() {
  if (Interruptible::token().stop_requested()) throw_cancelled();
}

/// One version of a file, and its place in the cache. Another version has another place, so hosts
/// that share a cache and each have a copy of the data leave one another's indexes alone.
struct Entry {
  Entry(const SourceFile& source, const std::string& folder)
      : stamp(fmt::format("{} {} {:08x}", std::filesystem::path(source.name()).filename().string(),
                          source.version(), sample_checksum(source, SIZE_MAX / 2))) {
    Random hash(format_version);
    for (const char letter : stamp) hash = hash.child(letter & 0xff);
    number = hash.bits();
    path = fmt::format("{}/{:016x}", folder, number);
  }

  std::string stamp;
  std::uint64_t number = 0;
  std::string path;
};

/// Tells other processes which indexes this one is making. That only saves work, so any failure to
/// lock counts as success. Such locks end with their process, and a forked child has none.
class Claims {
 public:
  explicit Claims(const std::string& folder)
      : descriptor_(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {}
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims() { close(descriptor_); }

  bool try_to_take(const Entry& entry) const {
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_start = static_cast<off_t>(entry.number >> 34U);
    lock.l_len = 1;
    return fcntl(descriptor_, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
  }

 private:
  int descriptor_;
};

class Indexer {
 public:
  Indexer(std::span<const SourceFile> files,
          const std::function<void(std::size_t, const Header&)>& use)
      : files_(files), use_(use), entries_(files.size()), indexes_(files.size()) {}

  std::vector<SourceFile> run() {
    for_each_file(files_, [&](std::size_t file) {
      entries_[file].emplace(files_[file], folder_);
      take_if_there(file);
    });
    if (const std::vector<std::size_t> files = missing(); !files.empty()) make_all(files);
    std::vector<SourceFile> indexes;
    indexes.reserve(indexes_.size());
    for (const std::optional<SourceFile>& index : indexes_) indexes.push_back(*index);
    return indexes;
  }

 private:
  std::vector<std::size_t> missing() const {
    std::vector<std::size_t> files;
    for (std::size_t file = 0; file < files_.size(); ++file) {
      if (!indexes_[file]) files.push_back(file);
    }
    return files;
  }

  bool take_if_there(std::size_t file) {
    std::optional<SourceFile> index;
    std::optional<Header> header;
    try {
      index = find_file(entries_[file]->path);
      if (index) header = read_header(*index->open(), entries_[file]->stamp);
    } catch (const StorageError&) {  // Another process has just discarded it.
      return false;
    }
    if (index && !header) discard(*index);
    if (!header) return false;
    use_(file, *header);
    indexes_[file] = index;
    return true;
  }

  /// What others have claimed is left to them, unless nothing has come of that for a long while.
  void make_all(std::vector<std::size_t> files) {
    prepare_folder();
    announce(files);
    const Claims claims(folder_);
    auto last_progress = std::chrono::steady_clock::now();
    while (!files.empty()) {
      const bool is_overdue =
          std::chrono::steady_clock::now() - last_progress > std::chrono::minutes(2);
      const std::size_t threads =
          std::min({files.size(), most_threads, std::size_t(default_threads())});
      overlap_waits(files.size(), threads, [&](std::size_t i) {
        const bool is_ours = claims.try_to_take(*entries_[files[i]]) || is_overdue;
        if (take_if_there(files[i])) return advance(files_[files[i]].size());
        if (is_ours) make(files[i]);
      });
      const std::size_t before = std::exchange(files, missing()).size();
      if (files.size() < before) last_progress = std::chrono::steady_clock::now();
      if (!files.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  }

  /// An index has copies of some values, so only its user may read it.
  void prepare_folder() const {
    std::error_code error;
    if (std::filesystem::create_directories(folder_, error)) {
      std::filesystem::permissions(folder_, std::filesystem::perms::owner_all, error);
    }
    if (access(folder_.c_str(), W_OK) == 0) return;
    throw StorageError(folder_,
                       "the index of steps cannot be written here. Set HEADRACE_CACHE_DIR to a "
                       "folder where it can.");
  }

  /// A log has no progress bar, and should still tell why a job is slow to start.
  void announce(const std::vector<std::size_t>& files) {
    for (const std::size_t file : files) total_bytes_ += files_[file].size();
    if (total_bytes_ < 1'000'000'000) return;
    terminal::print_note(
        fmt::format("headrace: reading {} once, to keep an index of its steps in {}",
                    as_size(total_bytes_), folder_));
  }

  void make(std::size_t file) {
    const Entry& entry = *entries_[file];
    try {
      NewFile out(entry.path, false);
      write_index(files_[file], entry.stamp, out, [this](std::int64_t bytes) { advance(bytes); });
      out.commit();
    } catch (const Error&) {
      if (!file_exists(entry.path)) throw;  // Otherwise another process was quicker.
    }
    if (!take_if_there(file)) throw StorageError(entry.path, "this new index cannot be read back.");
  }

  void advance(std::int64_t bytes) {
    stop_if_asked();
    const std::lock_guard lock(mutex_);
    bar_.update(bytes_done_ += bytes, total_bytes_, "indexing steps");
  }

  std::span<const SourceFile> files_;
  const std::function<void(std::size_t, const Header&)>& use_;
  const std::string folder_ = cache_folder();
  std::vector<std::optional<Entry>> entries_;
  std::vector<std::optional<SourceFile>> indexes_;

  std::mutex mutex_;
  terminal::ProgressBar bar_{"bytes"};
  std::int64_t bytes_done_ = 0;
  std::int64_t total_bytes_ = 0;
};

}  // namespace

std::string cache_folder() {
  for (const auto& [variable, below] : {std::pair{"HEADRACE_CACHE_DIR", "/steps"},
                                        {"XDG_CACHE_HOME", "/headrace/steps"},
                                        {"HOME", "/.cache/headrace/steps"}}) {
    const char* folder = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): we set none.
    if (folder != nullptr && *folder != '\0')
      return std::filesystem::absolute(folder).string() + below;
  }
  throw Error("steps", "the index of steps needs a folder. Set HEADRACE_CACHE_DIR to one.");
}

std::vector<SourceFile> find_or_make(std::span<const SourceFile> files,
                                     const std::function<void(std::size_t, const Header&)>& use) {
  return Indexer(files, use).run();
}

void discard(const SourceFile& index) {
  if (index.is_as_it_was()) unlink(index.path().c_str());
}

}  // namespace headrace::step_index

#include "lib/io/source_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "lib/base/checksum.hpp"
#include "lib/base/lasting_name.hpp"
#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/local_file.hpp"
#include "lib/io/object_file.hpp"
#include "lib/io/remote/look_up.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

std::vector<Fetch> fetch_samples(const File& file, std::int64_t files_in_dataset) {
  const std::int64_t count = std::max<std::int64_t>(256 / files_in_dataset, 3);
  const std::int64_t size = std::max<std::int64_t>((16 << 20) / files_in_dataset / count, 1024);
  if (file.size() <= count * size) return {file.fetch(0, file.size())};
  const std::int64_t last = file.size() - size;
  std::vector<Fetch> samples(count);
  for (std::int64_t i = 0; i < count; ++i) {
    samples[i] = file.fetch(i + 1 < count ? last / (count - 1) * i : last, size);
  }
  return samples;
}

}  // namespace

struct SourceFile::Noted {
  explicit Noted(const std::string& local_path) : path(local_path), disk(version_on_disk(path)) {}
  explicit Noted(remote::Found found) : path(found.object->path()), remote(std::move(found)) {}

  std::string path;
  DiskVersion disk;
  remote::Found remote;
  mutable std::atomic<const std::string*> name = nullptr;  // Most of list_files' never need one.
};

SourceFile::SourceFile(const std::string& path)
    : noted_(is_url(path) ? std::make_shared<Noted>(remote::look_up(path, {}))
                          : std::make_shared<Noted>(path)) {}

SourceFile::SourceFile(remote::Found found) : noted_(std::make_shared<Noted>(std::move(found))) {}

const std::string& SourceFile::path() const { return noted_->path; }

const std::string& SourceFile::name() const {
  if (!noted_->name) noted_->name = &lasting_name(without_secrets(path()));
  return *noted_->name;
}

std::int64_t SourceFile::size() const {
  return is_remote() ? remote().object->size() : noted_->disk.size;
}

bool SourceFile::is_as_it_was() const { return is_still_on_disk(path(), noted_->disk); }

bool SourceFile::is_same_version(const SourceFile& other) const {
  if (!is_remote()) return noted_->disk == other.noted_->disk;
  return remote().object->version() == other.remote().object->version();
}

std::string SourceFile::version() const {
  if (is_remote()) return fmt::format("{} {}", size(), remote().object->version().tag);
  return fmt::format("{} {} {}", size(), noted_->disk.modified.count(), noted_->disk.inode);
}

std::unique_ptr<File> SourceFile::open() const {
  if (is_remote()) return std::make_unique<ObjectFile>(remote().object);
  return open_on_disk(path(), noted_->disk);
}

std::optional<SourceFile> SourceFile::index() const {
  if (remote().index) return SourceFile(remote::Found{.object = remote().index});
  if (is_remote() || !file_exists(index_path(path()))) return {};
  SourceFile index(index_path(path()));
  open();  // If the file has been replaced, so may this have been.
  return index;
}

const remote::Found& SourceFile::remote() const { return noted_->remote; }

std::string read_whole(const SourceFile& file, std::int64_t limit) {
  if (file.size() > limit) {
    throw StorageError(file.name(), fmt::format("it has {}, and such a file may have at most {}.",
                                                as_size(file.size()), as_size(limit)));
  }
  const std::unique_ptr<File> open = file.open();
  std::string bytes = read_part(*open, 0, file.size());
  open->check_unchanged();
  return bytes;
}

void for_each_file(std::span<const SourceFile> files,
                   const std::function<void(std::size_t)>& work) {
  overlap_waits(files.size(), std::ranges::count_if(files, &SourceFile::is_remote), work);
}

std::uint32_t sample_checksum(const SourceFile& file, std::size_t files_in_dataset) {
  const std::unique_ptr<File> open = file.open();
  const auto files = static_cast<std::int64_t>(std::max<std::size_t>(files_in_dataset, 1));
  std::uint32_t checksum = crc32c(std::to_string(file.size()));
  for (const Fetch& sample : fetch_samples(*open, files)) {
    checksum = crc32c(sample(), checksum);
  }
  open->check_unchanged();
  return checksum;
}

}  // namespace headrace

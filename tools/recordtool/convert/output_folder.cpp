#include "recordtool/convert/output_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <headrace/error.hpp>
#include <sstream>
#include <system_error>

#include "lib/base/text.hpp"
#include "lib/io/file.hpp"
#include "lib/io/file_names.hpp"

namespace headrace::recordtool {
namespace {

namespace fs = std::filesystem;

bool is_shard_or_index(const fs::path& file) {
  const std::string digits = "[0-9][0-9][0-9][0-9][0-9]";
  const std::string pattern = fmt::format("data-{0}-of-{0}.tfrecord", digits);
  const fs::path name = file.extension() == ".idx" ? file.stem() : file.filename();
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

// In name order, so each shard comes just before its index.
std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

[[noreturn]] void throw_cannot_write(const fs::path& path, const std::error_code& code) {
  throw Error(fmt::format("{}: cannot write there: {}.", printable(path.string()), code.message()));
}

template <class Action>
auto with_plain_errors(Action action) {
  try {
    return action();
  } catch (const fs::filesystem_error& error) {
    throw_cannot_write(error.path2().empty() ? error.path1() : error.path2(), error.code());
  }
}

}  // namespace

std::string shard_name(std::int64_t shard, std::int64_t shards) {
  return shard_path("data", shard, shards, ".tfrecord");
}

OutputFolder::OutputFolder(const std::string& path, bool force)
    : path_(path), staging_(path_ / ".recordtool-unfinished") {
  try {
    with_plain_errors([&] {
      created_ = fs::create_directories(path_);
      lock();
      if (!force) check_empty();
      fs::remove_all(staging_);
      fs::create_directory(staging_);
    });
  } catch (...) {
    release();
    throw;
  }
}

OutputFolder::~OutputFolder() { release(); }

void OutputFolder::release() noexcept {
  std::error_code ignored;
  if (locked_) fs::remove_all(staging_, ignored);
  if (locked_ && created_) fs::remove(path_, ignored);  // It succeeds only while that is empty.
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFolder::lock() {
  descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) throw_cannot_write(path_, {errno, std::generic_category()});
  // Some network file systems have no locks, and that is no reason to refuse them.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(fmt::format("{}: another recordtool is writing there.", printable(path_.string())));
  }
  locked_ = true;
}

void OutputFolder::check_empty() const {
  const std::vector<fs::path> entries = visible_entries(path_);
  if (entries.empty()) return;
  throw Error(fmt::format(
      "{}: the folder is not empty: it holds {}. Choose another, or give --force to replace the "
      "shards in it and leave the rest.",
      printable(path_.string()), in_quotes(entries.front().filename().string())));
}

void OutputFolder::stage(const std::string& part) {
  with_plain_errors([&] { return fs::create_directories(staged(part)); });
  parts_.push_back(part);
}

void OutputFolder::stage_class_list(std::string text) {
  NewFile file(staging_ / class_list_name, false);
  file.write(text);
  file.commit();
  class_list_ = std::move(text);
}

bool OutputFolder::is_staged(const std::string& name) const {
  return std::ranges::count(parts_, name) > 0 || (name == class_list_name && !class_list_.empty());
}

void OutputFolder::check_class_list() const {
  std::ostringstream old_list;
  old_list << std::ifstream(path_ / class_list_name).rdbuf();
  if (class_list_.empty() || class_list_.starts_with(old_list.view())) return;
  for (const fs::path& entry : visible_entries(path_)) {
    if (is_staged(entry.filename()) || !fs::is_directory(entry)) continue;
    if (std::ranges::none_of(visible_entries(entry), is_shard_or_index)) continue;
    throw Error(fmt::format(
        "{}: its shards would stay, but their class numbers would change meaning. Remove it, or "
        "keep the numbers with --classes {}.",
        printable(entry.string()), printable((path_ / class_list_name).string())));
  }
}

// All the old shards go before a new one comes, so no moment shows a mixed dataset as a whole one.
std::vector<std::string> OutputFolder::publish() {
  std::vector<std::string> strangers;
  with_plain_errors([&] {
    for (const std::string& part : parts_) fs::create_directories(path_ / part);
    std::vector<std::string> folders = parts_;
    if (!is_staged("")) folders.emplace_back();
    for (const std::string& part : folders) {
      for (const fs::path& entry : visible_entries(path_ / part)) {
        const std::string name = entry.lexically_relative(path_).string();
        if (is_shard_or_index(entry)) {
          fs::remove(entry);
        } else if (!is_staged(name)) {
          strangers.push_back(name);
        }
      }
    }
    if (!class_list_.empty()) fs::rename(staging_ / class_list_name, path_ / class_list_name);
    std::vector<Renaming> files;
    for (const std::string& part : parts_) {
      for (const fs::path& file : visible_entries(staging_ / part)) {
        files.push_back({file, path_ / part / file.filename()});
      }
    }
    publish_together(files);
  });
  return strangers;
}

}  // namespace headrace::recordtool

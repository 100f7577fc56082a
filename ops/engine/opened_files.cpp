#include "ops/engine/opened_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "lib/base/checksum.hpp"
#include "lib/base/storage_error.hpp"
#include "lib/base/text.hpp"

namespace headrace {
namespace {

constexpr std::size_t most_prints = 256;

void gather_files(const Node& node, std::vector<SourceFile>& files) {
  for (const Dataset& input : node.inputs) gather_files(Node::of(input), files);
  if (node.files) files.insert(files.end(), node.files->begin(), node.files->end());
}

std::vector<std::uint32_t> sample_files(const std::vector<SourceFile>& files) {
  constexpr std::size_t files_assumed = 10'000;  // There is no telling how many more will come.
  std::vector<std::uint32_t> samples(files.size());
  for_each_file(files,
                [&](std::size_t i) { samples[i] = sample_checksum(files[i], files_assumed); });
  return samples;
}

std::uint32_t add_samples(std::uint32_t checksum, const std::vector<std::uint32_t>& samples) {
  for (const std::uint64_t sample : samples) checksum = Setting(sample).checksum(checksum);
  return checksum;
}

/// Files may have moved to another folder.
std::uint64_t key_of(const std::vector<SourceFile>& files, std::uint64_t place) {
  Random key(place);
  for (const SourceFile& file : files) {
    key = key.child(crc32c(std::filesystem::path(file.name()).filename().string()));
  }
  return key.bits();
}

}  // namespace

void OpenedFiles::expect(const std::vector<FilesPrint>& saved) {
  for (const FilesPrint& print : saved) expected_[print.key] = print.contents;
}

std::uint32_t OpenedFiles::open(const Node& made, std::uint64_t place) {
  std::vector<SourceFile> files;
  gather_files(made, files);
  if (files.empty()) return made.digest;
  const std::vector<std::uint32_t> samples = sample_files(files);
  const FilesPrint print{key_of(files, place), add_samples(0, samples)};
  if (const auto saved = expected_.find(print.key);
      saved != expected_.end() && saved->second != print.contents) {
    throw Error("resume",
                fmt::format("{}{} has changed since the position was saved. Restore it, or start "
                            "from the beginning.",
                            printable(files.front().name()),
                            files.size() > 1 ? ", or a file that is read with it," : ""));
  }
  const std::lock_guard lock(mutex_);
  latest_.push_back(print);
  if (latest_.size() > most_prints) latest_.pop_front();
  ++count_;
  return add_samples(made.digest, samples);
}

std::vector<FilesPrint> OpenedFiles::since(std::int64_t count) {
  const std::lock_guard lock(mutex_);
  return {latest_.end() - std::clamp<std::int64_t>(count_ - count, 0, std::ssize(latest_)),
          latest_.end()};
}

void OpenedFiles::note_versions(const std::vector<SourceFile>& files) {
  const std::lock_guard lock(mutex_);
  for (const SourceFile& file : files) {
    if (versions_.try_emplace(file.path(), file).first->second.is_same_version(file)) continue;
    throw StorageError(file.name(),
                       "the file has changed since this dataset first saw it. Make a new dataset "
                       "to read the new version.");
  }
}

}  // namespace headrace

#include "record/tfds/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <optional>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/paths.hpp"
#include "lib/threads/waiting.hpp"
#include "record/framing/line_reader.hpp"

namespace headrace::tfds_format {
namespace {

constexpr const char* info_file = "dataset_info.json";
constexpr const char* features_file = "features.json";
constexpr std::int64_t largest_description = std::int64_t{64} << 20;

[[noreturn]] void refuse(const std::string& path, std::string_view reason) {
  throw Error("tfds", reason, {.file = without_secrets(path)});
}

/// Runs `work`, and blames the file for any Error that has no op yet.
template <class Work>
auto about_file(const std::string& path, Work work) try {
  return work();
} catch (const Error& error) {
  if (!error.op().empty()) throw;
  refuse(path, error.reason());
}

/// As in "1.10.0". A version that is still being written has more after that.
std::optional<std::array<unsigned, 3>> version_in(std::string_view name) {
  std::array<unsigned, 3> numbers{};
  for (std::string_view rest = name; unsigned& number : numbers) {
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
    rest.remove_prefix(std::min<std::size_t>(end - rest.data() + 1, rest.size()));
  }
  if (name != fmt::format("{}.{}.{}", numbers[0], numbers[1], numbers[2])) return {};
  return numbers;
}

std::optional<std::string> newest_version_in(const std::string& parent) {
  std::map<std::array<unsigned, 3>, std::string, std::greater<>> versions;
  for (const std::string& name : folders_in(parent)) {
    if (const auto version = version_in(name)) versions[*version] = path_in(parent, name);
  }
  return versions.empty() ? std::nullopt : std::optional(versions.begin()->second);
}

/// If the newest version is not whole, that is an error. An older one would be other data.
std::string find_version(const std::string& path) {
  if (find_file(path_in(path, info_file))) return path;
  if (const std::optional<std::string> newest = newest_version_in(path)) return *newest;
  std::vector<std::string> folders = folders_in(path);
  std::erase_if(folders, [](const std::string& name) { return name.starts_with('.'); });
  refuse(path, fmt::format("this has neither a {} nor versions such as 1.0.0. {}", info_file,
                           folders.empty() ? "For other TFRecord files, use tfrecord()."
                                           : "Name one of " + quoted_list(folders) + '.'));
}

template <class Parse>
auto parse_file(const std::string& path, Parse parse) {
  const std::optional<SourceFile> file = find_file(path);
  if (!file) {
    refuse(path,
           "there is no such file. Copy the dataset's whole folder or, if it is from before "
           "TFDS 4, read it with tfrecord().");
  }
  return about_file(path, [&] { return parse(read_whole(*file, largest_description)); });
}

}  // namespace

Folder::Folder(const std::string& path)
    : path_(find_version(path)),
      info_(parse_file(path_in(path_, info_file), parse_info)),
      features_(parse_file(path_in(path_, features_file), parse_features)) {}

bool Folder::is_at(const std::string& path) try {
  if (is_url(path) && !is_bucket_url(path)) return false;  // A web server may answer to any name.
  const auto has_features = [](const std::string& folder) {
    return find_file(path_in(folder, features_file)) && find_file(path_in(folder, info_file));
  };
  if (has_features(path)) return true;
  const std::optional<std::string> newest = newest_version_in(path);
  return newest && has_features(*newest);
} catch (const StorageError&) {
  return false;
}

std::vector<Leaf> Folder::features(const std::vector<std::string>& names) const {
  return about_file(path_in(path_, features_file),
                    [&] { return choose_features(features_, names); });
}

std::vector<std::string> Folder::class_names(const Leaf& leaf) const {
  const std::string path = path_in(path_, leaf.labels_file);
  const std::optional<SourceFile> file = find_file(path);
  if (!file) return {};
  std::vector<std::string> names;
  for (LineReader lines(*file); const std::optional<std::string_view> line = lines.next();) {
    if (!is_utf8(*line)) refuse(path, "it is not UTF-8.");
    const std::size_t start = line->find_first_not_of(" \t");
    if (start != std::string_view::npos)
      names.emplace_back(line->substr(start, line->find_last_not_of(" \t") + 1 - start));
  }
  if (leaf.classes > 0 && std::ssize(names) != leaf.classes) {
    refuse(path,
           fmt::format("it has {}, but {} gives {} {} classes.", counted(std::ssize(names), "name"),
                       features_file, in_quotes(leaf.name), with_commas(leaf.classes)));
  }
  return names;
}

std::vector<ShardSlice> Folder::slices(std::string_view expression) const {
  return about_file(path_, [&] { return slice_splits(info_.splits, expression); });
}

std::vector<SourceFile> Folder::find_shards(const std::vector<ShardSlice>& slices) const {
  std::vector<std::optional<SourceFile>> found(slices.size());
  overlap_waits(slices.size(), is_url(path_) ? slices.size() : 0, [&](std::size_t i) {
    const auto name = [&] { return info_.file_name(*slices[i].split, slices[i].shard); };
    found[i].emplace(path_in(path_, about_file(path_in(path_, info_file), name)));
  });
  std::vector<SourceFile> files;
  files.reserve(found.size());
  for (const std::optional<SourceFile>& file : found) files.push_back(*file);
  return files;
}

}  // namespace headrace::tfds_format

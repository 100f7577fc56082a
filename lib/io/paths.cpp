#include "lib/io/paths.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/remote/look_up.hpp"
#include "lib/io/shard_sets.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using FileList = std::vector<std::string>;

constexpr remote::Absence may_be_prefix = remote::Absence::if_missing_or_denied;

/// A web server cannot be asked what it has, so NAME@N.EXTENSION stands for exactly those names.
FileList spell_out_shards(const std::string& url) {
  constexpr unsigned most_shards = 99'999;
  const std::size_t at = url.rfind('@', url.size() - query_of(url).size());
  if (at == std::string::npos) return {url};
  std::string_view rest = std::string_view(url).substr(at + 1);
  const auto count = take_number(rest);
  const std::string_view extension = rest.substr(0, rest.size() - query_of(url).size());
  if (count.value_or(0) == 0 || *count > most_shards || extension.find('/') < extension.size()) {
    return {url};
  }
  FileList files;
  for (unsigned index = 0; index < *count; ++index) {
    files.push_back(shard_path(url.substr(0, at), index, *count, rest));
  }
  return files;
}

void check_is_no_spoilt_url(const std::string& pattern) {
  for (const std::string_view start : {"s3:/", "gs:/", "http:/", "https:/"}) {
    if (!pattern.starts_with(start)) continue;
    throw StorageError(std::string(pattern).insert(start.size(), "/"),
                       "this URL was given with one slash after its colon, as pathlib leaves it. "
                       "Give it as a string, with two.");
  }
}

bool exists_anywhere(const std::string& path) {
  if (!is_url(path)) return file_exists(path);
  return remote::look_up(path, {.with_index = false, .absence = may_be_prefix}).object != nullptr;
}

std::string with_slash(const std::string& folder) {
  return folder.ends_with('/') ? folder : folder + '/';
}

/// The names of a folder's subfolders, or of all else in it. A broken link is no folder, and
/// looking it up says what is wrong.
FileList names_on_disk(const fs::path& folder, bool of_folders) {
  std::error_code error;
  FileList names;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       entry != fs::directory_iterator(); entry.increment(error)) {
    std::error_code unknown;
    if (entry->is_directory(unknown) == of_folders) names.push_back(entry->path().filename());
  }
  if (!error) return names;
  throw StorageError(folder.native(), fmt::format("cannot list it: {}.", error.message()));
}

FileList folders_on_disk(const std::string& folder) {
  if (!file_exists(folder)) check_is_no_spoilt_url(folder);
  return names_on_disk(folder, /*of_folders=*/true);
}

/// Finds the files of one pattern.
class PathSearch {
 public:
  PathSearch(std::string pattern, Sidecars sidecars)
      : pattern_(std::move(pattern)), sidecars_(sidecars) {}

  std::vector<SourceFile> run() {
    FileList paths = match();
    std::ranges::sort(paths);
    std::vector<std::optional<SourceFile>> noted(paths.size());
    const bool needs_requests = is_url(pattern_) && objects_.empty();
    overlap_waits(paths.size(), needs_requests ? paths.size() : 0,
                  [&](std::size_t i) { noted[i] = note(paths[i]); });
    std::vector<SourceFile> files;
    files.reserve(noted.size());
    for (std::optional<SourceFile>& file : noted) files.push_back(std::move(*file));
    return files;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason) const { throw StorageError(pattern_, reason); }

  bool has_wildcard() const { return pattern_.find_first_of("*?[@") != std::string::npos; }
  bool wants_indexes() const { return sidecars_ == Sidecars::all; }

  SourceFile note(const std::string& path) const {
    if (!is_url(path)) return SourceFile(path);
    if (objects_.contains(path)) return SourceFile(objects_.at(path));
    return SourceFile(remote::look_up(path, {.with_index = wants_indexes()}));
  }

  FileList match() {
    if (pattern_.empty()) refuse("a path is empty.");
    if (is_bucket_url(pattern_)) return match_in_bucket();
    return is_url(pattern_) ? match_on_web() : match_on_disk();
  }

  FileList match_on_disk() {
    std::error_code absent;
    if (fs::is_directory(pattern_, absent)) {
      FileList files = match_folder();
      if (!files.empty()) return files;
      refuse(
          "no data file is directly in this folder. Subfolders are not searched, so name the one "
          "that you mean, such as its train/.");
    }
    if (file_exists(pattern_)) return {pattern_};
    FileList files = match_shards();
    if (files.empty()) files = sift_glob(expand_on_disk());
    if (!files.empty()) return files;
    check_is_no_spoilt_url(pattern_);
    refuse(has_wildcard() ? "no file matches this." : "there is no such file or folder.");
  }

  /// As on a disk, a name is first taken as it stands, but a star saves those two round trips.
  FileList match_in_bucket() {
    FileList files;
    if (pattern_.find('*') == std::string::npos) {
      if (is_object()) return {pattern_};
      files = match_folder();
    }
    if (files.empty()) files = match_shards();
    if (files.empty()) files = sift_glob(expand_in_bucket());
    if (!files.empty()) return files;
    refuse(has_wildcard()
               ? "no object matches this."
               : "there is no such object (404), and no data file is directly under this prefix.");
  }

  FileList match_on_web() const {
    const bool is_http = scheme_of(pattern_) == "http" || scheme_of(pattern_) == "https";
    const std::string name = without_secrets(pattern_);
    const bool is_folder = name.ends_with('/') && query_of(pattern_).empty();
    if (is_http && (is_folder || name.find('*') < name.size())) {
      refuse("a web server cannot list its files. Name each one, or use NAME@N.EXTENSION.");
    }
    return spell_out_shards(pattern_);
  }

  FileList match_folder() {
    FileList files = data_files_in(pattern_);
    check_is_one_dataset(pattern_, files);
    check_no_shard_missing("*", files, exists_anywhere);
    return files;
  }

  /// NAME@N, or NAME@N.EXTENSION. Returns nothing for any other pattern.
  FileList match_shards() {
    const std::size_t at = pattern_.rfind('@');
    if (at == std::string::npos) return {};
    std::string_view wanted_ending = std::string_view(pattern_).substr(at + 1);
    const auto count = take_number(wanted_ending);
    if (!count || wanted_ending.find_first_of("/*?[") != std::string_view::npos) return {};

    const fs::path start = pattern_.substr(0, at) + '-';
    FileList files;
    std::set<std::string> endings;
    for (const std::string& file : data_files_in(start.parent_path())) {
      const std::optional<ShardName> name = ShardName::parse(file);
      if (!name || name->start != start || name->count != *count) continue;
      const std::string ending = name->tag + name->extension;
      if (!wanted_ending.empty() && ending != wanted_ending) continue;
      files.push_back(file);
      endings.insert(ending);
    }
    if (endings.size() > 1) {
      refuse(fmt::format("there are shards that end in {}. Add the one that you mean.",
                         quoted_list(FileList(endings.begin(), endings.end()))));
    }
    check_no_shard_missing("*", files, exists_anywhere);
    return files;
  }

  /// Side files, and Spark's unfinished ones, stay only if the glob asks for such.
  FileList sift_glob(FileList files) const {
    const auto is_unfinished = [](const std::string& path) {
      return ("/" + path).find("/_temporary/") != std::string::npos;
    };
    std::erase_if(files, [&](const std::string& file) {
      return (is_side_file(file, sidecars_) && !is_side_file(pattern_, sidecars_)) ||
             (is_unfinished(file) && !is_unfinished(pattern_));
    });
    check_has_one_sharding(pattern_, files);
    check_no_shard_missing(pattern_, files, exists_anywhere);
    return files;
  }

  FileList data_files_in(const std::string& folder) {
    FileList files = is_url(folder) ? list_objects(with_slash(folder), remote::Depth::this_folder)
                                    : list_on_disk(folder);
    std::erase_if(files, [&](const std::string& file) {
      return last_name_in(file).starts_with('.') || is_side_file(file, sidecars_);
    });
    return files;
  }

  static FileList list_on_disk(const fs::path& folder) {
    FileList files = names_on_disk(folder, /*of_folders=*/false);
    for (std::string& file : files) file = folder / file;
    return files;
  }

  FileList expand_on_disk() const {
    glob_t matches{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, globfree);
    const auto is_serious = [](const char* /*path*/, int code) {
      return static_cast<int>(code != ENOENT && code != ENOTDIR);
    };
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and it is off.
    if (glob(pattern_.c_str(), GLOB_MARK | GLOB_NOSORT, is_serious, &matches) == GLOB_ABORTED) {
      refuse("a folder that this pattern reaches cannot be read.");
    }
    FileList files(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
    std::erase_if(files, [](const std::string& file) { return file.ends_with('/'); });
    return files;
  }

  FileList expand_in_bucket() {
    const std::size_t wildcard = pattern_.find_first_of("*?[\\");
    const bool spans_folders = pattern_.find('/', wildcard) != std::string::npos;
    FileList files =
        list_objects(pattern_.substr(0, wildcard),
                     spans_folders ? remote::Depth::all_below : remote::Depth::this_folder);
    std::erase_if(files, [&](const std::string& file) {
      return fnmatch(pattern_.c_str(), file.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0;
    });
    return files;
  }

  bool is_object() {
    if (pattern_.ends_with('/') || std::ranges::count(pattern_, '/') == 2) return false;
    const remote::Found found =
        remote::look_up(pattern_, {.with_index = wants_indexes(), .absence = may_be_prefix});
    if (found.object) objects_[pattern_] = found;
    return found.object != nullptr;
  }

  FileList list_objects(const std::string& prefix, remote::Depth depth) {
    FileList paths;
    for (remote::Found& found : remote::list(prefix, depth)) {
      paths.push_back(found.object->path());
      objects_[paths.back()] = std::move(found);
    }
    return paths;
  }

  std::string pattern_;
  Sidecars sidecars_;
  std::map<std::string, remote::Found> objects_;  // What a server has told, and need not again.
};

}  // namespace

std::vector<SourceFile> find_files(std::span<const std::string> patterns, Sidecars sidecars) {
  if (patterns.empty()) throw StorageError({}, "the list of paths is empty.");
  std::vector<std::vector<SourceFile>> matches(patterns.size());
  overlap_waits(patterns.size(), std::ranges::count_if(patterns, is_url),
                [&](std::size_t i) { matches[i] = PathSearch(patterns[i], sidecars).run(); });
  std::vector<SourceFile> all;
  for (std::vector<SourceFile>& files : matches) std::ranges::move(files, std::back_inserter(all));
  report_empty_shards(all, sidecars != Sidecars::all);
  return all;
}

std::optional<SourceFile> find_file(const std::string& path) {
  if (!is_url(path)) {
    if (file_exists(path)) return SourceFile(path);
    check_is_no_spoilt_url(path);
    return {};
  }
  remote::Found found =
      remote::look_up(path, {.with_index = false, .absence = remote::Absence::if_missing});
  if (!found.object) return {};
  return SourceFile(std::move(found));
}

std::vector<std::string> folders_in(const std::string& folder) {
  if (is_url(folder) && !is_bucket_url(folder)) {
    throw StorageError(folder, "only a disk, s3:// and gs:// can list what a folder holds.");
  }
  FileList names =
      is_url(folder) ? remote::list_folders(with_slash(folder)) : folders_on_disk(folder);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace headrace

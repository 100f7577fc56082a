#include "lib/io/paths.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <headrace/error.hpp>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

#include "lib/base/text.hpp"
#include "lib/base/url.hpp"
#include "lib/io/file.hpp"
#include "lib/io/remote/look_up.hpp"
#include "lib/threads/waiting.hpp"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using FileList = std::vector<std::string>;

[[noreturn]] void refuse_pattern(std::string_view pattern, std::string_view reason) {
  throw StorageError(pattern, reason);
}

bool is_sidecar(const fs::path& path, Sidecars sidecars) {
  const fs::path extension = path.extension();
  return extension == ".idx" ||
         (sidecars == Sidecars::all &&
          (extension == ".json" || extension == ".txt" || extension == ".md"));
}

/// Takes the digits at the start of `text`.
std::optional<unsigned> take_number(std::string_view& text) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

/// The parts of STEM-00002-of-00004EXTENSION.
struct ShardName {
  std::string stem;
  unsigned index;
  unsigned count;
  std::string extension;
};

std::optional<ShardName> parse_shard_name(std::string_view path) {
  const std::size_t of = path.rfind("-of-");
  if (of == std::string_view::npos || of == 0) return {};
  const std::size_t dash = path.rfind('-', of - 1);
  if (dash == std::string_view::npos || of - dash <= 5) return {};
  std::string_view before = path.substr(dash + 1, of - dash - 1);
  std::string_view after = path.substr(of + 4);
  const auto index = take_number(before);
  const auto count = take_number(after);
  if (!index || !count || !before.empty() || after.find('/') != std::string_view::npos) return {};
  return ShardName{std::string(path.substr(0, dash)), *index, *count, std::string(after)};
}

void check_no_shard_missing(const FileList& files) {
  std::map<std::tuple<std::string, unsigned, std::string>, std::set<unsigned>> sets;
  for (const std::string& file : files) {
    if (const auto name = parse_shard_name(file)) {
      sets[{name->stem, name->count, name->extension}].insert(name->index);
    }
  }
  for (const auto& [key, present] : sets) {
    const auto& [stem, count, extension] = key;
    // Some tools number shards from 1.
    const unsigned first = present.contains(count) && !present.contains(0) ? 1 : 0;
    for (unsigned index = first; index - first < count; ++index) {
      if (present.contains(index)) continue;
      refuse_pattern(fmt::format("{}-{:05}-of-{:05}{}", stem, index, count, extension),
                     "this shard is missing. To read the others alone, name them with a glob.");
    }
  }
}

/// What the search for one pattern has learnt from servers, so that it need not ask again.
struct Search {
  FileList list(const std::string& prefix, remote::Depth depth) {
    FileList paths;
    for (remote::Found& found : remote::list(prefix, depth)) {
      paths.push_back(found.object->path());
      objects[paths.back()] = std::move(found);
    }
    return paths;
  }

  SourceFile note(const std::string& path) const {
    if (!is_url(path)) return SourceFile(path);
    if (objects.contains(path)) return SourceFile(objects.at(path));
    return SourceFile(remote::look_up(path, {.with_index = sidecars == Sidecars::all}));
  }

  Sidecars sidecars;
  std::map<std::string, remote::Found> objects{};
};

FileList list_prefix(const std::string& folder, Search& search) {
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  FileList files = search.list(prefix, remote::Depth::this_folder);
  std::erase_if(files, [&](const std::string& file) {
    return file[prefix.size()] == '.' || is_sidecar(file, search.sidecars);
  });
  return files;
}

FileList list_folder(const fs::path& folder, Search& search) {
  if (is_url(folder.native())) return list_prefix(folder, search);
  std::error_code error;
  FileList files;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
    const fs::path name = entry.path().filename();
    std::error_code unknown;  // A broken link stays in the list, and opening it says what is wrong.
    if (name.native().starts_with('.') || entry.is_directory(unknown)) continue;
    if (!is_sidecar(name, search.sidecars)) files.push_back(folder / name);
  }
  if (error) refuse_pattern(folder.native(), fmt::format("cannot list it: {}.", error.message()));
  return files;
}

FileList match_folder(const std::string& folder, Search& search) {
  FileList files = list_folder(folder, search);
  if (files.empty()) {
    refuse_pattern(folder,
                   "no data file is directly in this folder. Subfolders are not searched, so name "
                   "the one that you mean, such as its train/.");
  }
  check_no_shard_missing(files);
  return files;
}

/// NAME@N, or NAME@N.EXTENSION. Returns nothing for any other pattern.
FileList match_shards(const std::string& pattern, Search& search) {
  const std::size_t at = pattern.rfind('@');
  if (at == std::string::npos) return {};
  std::string_view extension = std::string_view(pattern).substr(at + 1);
  const auto count = take_number(extension);
  if (!count || extension.find_first_of("/*?[") != std::string_view::npos) return {};

  const fs::path stem = pattern.substr(0, at);
  FileList files;
  std::set<std::string> extensions;
  for (const std::string& file : list_folder(stem.parent_path(), search)) {
    const auto name = parse_shard_name(file);
    if (!name || name->stem != stem || name->count != *count) continue;
    if (!extension.empty() && name->extension != extension) continue;
    files.push_back(file);
    extensions.insert(name->extension);
  }
  if (extensions.size() > 1) {
    refuse_pattern(pattern,
                   fmt::format("there are shards that end in {}. Add the one that you mean.",
                               quoted_list(FileList(extensions.begin(), extensions.end()))));
  }
  check_no_shard_missing(files);
  return files;
}

FileList match_glob(const std::string& pattern, Search& search) {
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, globfree);
  const auto is_serious = [](const char* /*path*/, int code) {
    return static_cast<int>(code != ENOENT && code != ENOTDIR);
  };
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is, and it is off.
  if (glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, is_serious, &matches) == GLOB_ABORTED) {
    refuse_pattern(pattern, "a folder that this pattern reaches cannot be read.");
  }
  FileList files;
  for (const std::string_view file : std::span(matches.gl_pathv, matches.gl_pathc)) {
    if (file.ends_with('/')) continue;
    if (!is_sidecar(file, search.sidecars) || is_sidecar(pattern, search.sidecars))
      files.emplace_back(file);
  }
  return files;
}

FileList match_keys(const std::string& pattern, Search& search) {
  const std::size_t wildcard = pattern.find_first_of("*?[\\");
  const bool spans_folders = pattern.find('/', wildcard) != std::string::npos;
  FileList files =
      search.list(pattern.substr(0, wildcard),
                  spans_folders ? remote::Depth::all_below : remote::Depth::this_folder);
  std::erase_if(files, [&](const std::string& file) {
    return fnmatch(pattern.c_str(), file.c_str(), FNM_PATHNAME | FNM_PERIOD) != 0 ||
           (is_sidecar(file, search.sidecars) && !is_sidecar(pattern, search.sidecars));
  });
  return files;
}

/// As on a disk, a name is first taken as it stands, but a star saves those two round trips.
FileList match_in_bucket(const std::string& pattern, Search& search) {
  FileList files;
  if (pattern.find('*') == std::string::npos) {
    const bool is_folder = pattern.ends_with('/') || std::ranges::count(pattern, '/') == 2;
    if (!is_folder) {
      remote::Found found = remote::look_up(
          pattern, {.with_index = search.sidecars == Sidecars::all, .may_be_prefix = true});
      if (found.object) return {search.objects.emplace(pattern, std::move(found)).first->first};
    }
    files = list_prefix(pattern, search);
    check_no_shard_missing(files);
  }
  if (files.empty()) files = match_shards(pattern, search);
  if (files.empty()) files = match_keys(pattern, search);
  if (!files.empty()) return files;
  if (pattern.find_first_of("*?[@") != std::string::npos) {
    refuse_pattern(pattern, "no object matches this.");
  }
  refuse_pattern(pattern,
                 "there is no such object (404), and no data file is directly under this prefix.");
}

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
    files.push_back(fmt::format("{}-{:05}-of-{:05}{}", url.substr(0, at), index, *count, rest));
  }
  return files;
}

FileList match_on_web(const std::string& url) {
  const bool is_http = scheme_of(url) == "http" || scheme_of(url) == "https";
  const std::string name = without_secrets(url);
  if (is_http && ((name.ends_with('/') && query_of(url).empty()) || name.find('*') < name.size())) {
    refuse_pattern(url,
                   "a web server cannot list its files. Name each one, or use NAME@N.EXTENSION.");
  }
  return spell_out_shards(url);
}

void check_is_no_spoilt_url(const std::string& pattern) {
  for (const std::string_view start : {"s3:/", "http:/", "https:/"}) {
    if (!pattern.starts_with(start)) continue;
    refuse_pattern(std::string(pattern).insert(start.size(), "/"),
                   "this URL was given with one slash after its colon, as pathlib leaves it. Give "
                   "it as a string, with two.");
  }
}

FileList match_pattern(const std::string& pattern, Search& search) {
  if (pattern.empty()) refuse_pattern(pattern, "a path is empty.");
  if (scheme_of(pattern) == "s3") return match_in_bucket(pattern, search);
  if (is_url(pattern)) return match_on_web(pattern);
  if (file_exists(pattern)) {
    return fs::is_directory(pattern) ? match_folder(pattern, search) : FileList{pattern};
  }
  FileList files = match_shards(pattern, search);
  if (files.empty()) files = match_glob(pattern, search);
  if (files.empty()) {
    check_is_no_spoilt_url(pattern);
    const bool is_pattern = pattern.find_first_of("*?[@") != std::string::npos;
    refuse_pattern(pattern,
                   is_pattern ? "no file matches this." : "there is no such file or folder.");
  }
  return files;
}

std::vector<SourceFile> note_files(FileList paths, const Search& search) {
  std::ranges::sort(paths);
  std::vector<std::optional<SourceFile>> noted(paths.size());
  const std::size_t requests = search.objects.empty() && is_url(paths.front()) ? paths.size() : 0;
  overlap_waits(paths.size(), requests, [&](std::size_t i) { noted[i] = search.note(paths[i]); });
  std::vector<SourceFile> files;
  for (std::optional<SourceFile>& file : noted) files.push_back(std::move(*file));
  return files;
}

}  // namespace

std::vector<SourceFile> find_files(std::span<const std::string> patterns, Sidecars sidecars) {
  if (patterns.empty()) throw StorageError({}, "the list of paths is empty.");
  std::vector<std::vector<SourceFile>> matches(patterns.size());
  overlap_waits(patterns.size(), std::ranges::count_if(patterns, is_url), [&](std::size_t i) {
    Search search{.sidecars = sidecars};
    matches[i] = note_files(match_pattern(patterns[i], search), search);
  });
  std::vector<SourceFile> all;
  for (std::vector<SourceFile>& files : matches) std::ranges::move(files, std::back_inserter(all));
  return all;
}

}  // namespace headrace

#include "lib/io/shard_sets.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cstdio>
#include <map>
#include <set>
#include <vector>

#include "lib/base/lasting_name.hpp"
#include "lib/base/text.hpp"
#include "lib/io/file_names.hpp"

namespace headrace {
namespace {

struct ShardSet {
  ShardName member;
  std::set<unsigned> present{};
};

/// By their globs.
std::map<std::string, ShardSet> shard_sets_in(std::span<const std::string> files) {
  std::map<std::string, ShardSet> sets;
  for (const std::string& file : files) {
    if (const std::optional<ShardName> name = ShardName::parse(file)) {
      sets.try_emplace(name->set(), ShardSet{*name}).first->second.present.insert(name->index);
    }
  }
  return sets;
}

[[noreturn]] void refuse_several(const std::string& pattern, std::string_view what,
                                 std::vector<std::string> names) {
  for (std::string& name : names) name = std::string(last_name_in(name));
  throw StorageError(
      pattern,
      fmt::format(
          "this holds {} {}. Name the one that you mean with a "
          "glob, or give a list of globs to read several. A folder of TFDS's is for tfds().",
          what, quoted_list(names)));
}

/// A file of each split. None if any name tells of no split, as then the words may be chance.
std::vector<std::string> one_of_each_split(std::span<const std::string> files) {
  std::map<std::string, std::string> firsts;
  for (const std::string& file : files) {
    const std::string splits = splits_named_in(file);
    if (splits.empty()) return {};
    std::string& first = firsts.try_emplace(splits, file).first->second;
    first = std::min(first, file);
  }
  std::vector<std::string> examples;
  examples.reserve(firsts.size());
  for (const auto& [splits, file] : firsts) examples.push_back(file);
  return examples;
}

/// The shards' last names if none occurs twice, since one set may then lie in several folders.
std::set<std::string_view> names_if_spread(std::span<const std::string> files) {
  std::set<std::string_view> names;
  for (const std::string& file : files) {
    if (ShardName::parse(file) && !names.insert(last_name_in(file)).second) return {};
  }
  return names;
}

}  // namespace

void check_is_one_dataset(const std::string& folder, std::span<const std::string> files) {
  std::vector<std::string> globs;
  for (const auto& [glob, set] : shard_sets_in(files)) globs.push_back(glob);
  if (globs.size() > 1) refuse_several(folder, "several sets of shards:", globs);
  const std::vector<std::string> examples = one_of_each_split(files);
  if (examples.size() > 1) refuse_several(folder, "several splits, as in", examples);
}

void check_has_one_sharding(const std::string& glob, std::span<const std::string> files) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> shardings;
  for (const auto& [set_glob, set] : shard_sets_in(files)) {
    shardings[{set.member.start, set.member.extension}].push_back(set_glob);
  }
  for (const auto& [name, globs] : shardings) {
    if (globs.size() > 1) refuse_several(glob, "several shardings of one name:", globs);
  }
}

void check_no_shard_missing(const std::string& glob, std::span<const std::string> files,
                            const std::function<bool(const std::string&)>& exists) {
  const std::string last_glob(last_name_in(glob));
  const std::set<std::string_view> elsewhere = names_if_spread(files);
  for (const auto& [set_glob, set] : shard_sets_in(files)) {
    const ShardName& member = set.member;
    // Some tools number shards from 1.
    const bool starts_at_one = !set.present.contains(0) && (set.present.contains(member.count) ||
                                                            exists(member.sibling(member.count)));
    constexpr unsigned most_shards = 1'000'000;  // Beyond that, the name means something else.
    for (unsigned i = 0; i < member.count && member.count <= most_shards; ++i) {
      const unsigned index = starts_at_one ? i + 1 : i;
      if (set.present.contains(index)) continue;
      const std::string path = member.sibling(index);
      const std::string name(last_name_in(path));
      if (fnmatch(last_glob.c_str(), name.c_str(), 0) != 0 || elsewhere.contains(name)) continue;
      throw StorageError(path,
                         "this shard is missing. To read the others alone, give a list of their "
                         "names, or a glob that cannot match this one.");
    }
  }
}

void report_empty_shards(std::span<const SourceFile> files, bool are_text) {
  std::vector<std::string> empty;
  for (const SourceFile& file : files) {
    // An empty image is no shard, and decoding it fails.
    if (file.size() > 0 || is_named_as_image(file.name())) continue;
    if (is_named_as_compressed(file.name())) {
      throw StorageError(file.name(),
                         "the file has 0 bytes, which a compressed file never has. Copy it again, "
                         "or give a list of the others.");
    }
    const bool is_shard = are_text ? ShardName::parse(file.name()).has_value() : !file.index();
    if (is_shard && is_first_sight("0 bytes in " + file.name())) empty.push_back(file.name());
  }
  if (empty.empty()) return;
  std::fprintf(stderr, "headrace: warning: %s 0 bytes, so check that no copy has failed: %s\n",
               empty.size() == 1 ? "this file has" : "these files have",
               quoted_list(empty).c_str());
}

}  // namespace headrace

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// The extensions that a folder or a glob leaves out.
enum class Sidecars {
  all,      ///< .idx, .json, .txt and .md
  indexes,  ///< .idx alone, for when text is what is wanted
};

/// The files that patterns name, as the class Paths describes. Throws Error if a pattern matches
/// nothing, or a set of shards has a gap.
std::vector<std::string> find_files(std::span<const std::string> patterns,
                                    Sidecars sidecars = Sidecars::all);

/// `path` without its secrets, in a copy that lasts as long as the process, so that rows can carry
/// it for nothing. Each distinct name is stored once.
std::string_view lasting_name(const std::string& path);

}  // namespace headrace

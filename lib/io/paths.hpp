#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/io/source_file.hpp"

namespace headrace {

/// The extensions that a folder or a glob leaves out.
enum class Sidecars {
  all,      ///< .idx, .json, .txt and .md
  indexes,  ///< .idx alone, for when text is what is wanted
};

/// The files that patterns name, as the class Paths describes. Throws StorageError if a pattern
/// matches nothing, or a set of shards has a gap.
std::vector<SourceFile> find_files(std::span<const std::string> patterns,
                                   Sidecars sidecars = Sidecars::all);

}  // namespace headrace

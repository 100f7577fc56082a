#pragma once

// Checks that the files a pattern has matched are what its user meant. They throw StorageError.

#include <functional>
#include <span>
#include <string>

#include "lib/io/source_file.hpp"

namespace headrace {

/// A folder must not hold several sets of shards, nor files of several splits.
void check_is_one_dataset(const std::string& folder, std::span<const std::string> files);

/// A glob may span sets, but not two shardings of one name, which would give rows twice.
void check_has_one_sharding(const std::string& glob, std::span<const std::string> files);

/// Each set must have all the shards whose last names `glob` matches. `exists` is asked about at
/// most one other for each set.
void check_no_shard_missing(const std::string& glob, std::span<const std::string> files,
                            const std::function<bool(const std::string& path)>& exists);

/// A copy that failed often leaves 0 bytes. That is never a compressed file, but Spark and Beam do
/// write such plain shards, so for those it warns, unless an index is there to tell.
void report_empty_shards(std::span<const SourceFile> files, bool are_text);

}  // namespace headrace

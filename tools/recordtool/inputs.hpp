#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "record/tfds/folder.hpp"
#include "recordtool/scanner.hpp"

namespace headrace::recordtool {

/// The folder, if that is all that RECORDS names and it is one of TFDS's. Otherwise a split is a
/// UsageError.
std::optional<tfds_format::Folder> find_tfds(const std::vector<std::string>& records,
                                             const std::string& split);

/// Those that can be read. A warning names each of the others.
std::vector<tfds_format::Leaf> readable_features(const tfds_format::Folder& folder);

/// The files that RECORDS names, or the shards of a TFDS folder's split, or of all its splits.
class Inputs {
 public:
  Inputs(const std::vector<std::string>& records, const std::string& split);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  ~Inputs() = default;

  /// Shows each record, and returns how many there are. Throws at the first damage.
  std::int64_t scan(const Scanner::OnRecord& on_record) const;

  /// Throws Error if a shard should have another number of records.
  void check_count(std::size_t file, std::int64_t records) const;

  const std::optional<tfds_format::Folder> tfds;
  const std::vector<tfds_format::ShardSlice> slices;  ///< Of each file, for a TFDS folder.
  const std::vector<SourceFile> files;
};

}  // namespace headrace::recordtool

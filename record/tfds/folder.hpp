#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/io/source_file.hpp"
#include "record/tfds/features.hpp"
#include "record/tfds/info.hpp"

namespace headrace::tfds_format {

/// One version of a dataset, on a disk or a server. Every failure is an Error that names a file.
class Folder {
 public:
  /// `path` may also be the folder of all versions, which gives the newest.
  explicit Folder(const std::string& path);

  /// Whether it is plain that the path is such a folder.
  static bool is_at(const std::string& path);

  const std::string& path() const { return path_; }
  const Info& info() const { return info_; }

  /// See choose_features().
  std::vector<Leaf> features(const std::vector<std::string>& names) const;
  const std::vector<Leaf>& all_features() const { return features_; }

  /// Empty if they have none.
  std::vector<std::string> class_names(const Leaf& leaf) const;

  /// The slices point into this object.
  std::vector<ShardSlice> slices(std::string_view expression) const;
  std::vector<SourceFile> find_shards(const std::vector<ShardSlice>& slices) const;

 private:
  std::string path_;
  Info info_;
  std::vector<Leaf> features_;
};

}  // namespace headrace::tfds_format

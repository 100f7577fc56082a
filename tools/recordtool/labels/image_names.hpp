#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "recordtool/text/split_names.hpp"

namespace headrace::recordtool {

/// The images in a folder, by the names that a label file may give them: with either kind of
/// slash, with accents composed or not, without the extension, and with fewer or more of the
/// leading folders. In a folder named train, test/1.png is never a name for 1.png.
class ImageNames {
 public:
  /// `paths` are within the folder, and `folder` is its own name.
  explicit ImageNames(std::vector<std::string> paths, std::string_view folder = {});

  struct Match {
    std::size_t image = 0;               ///< Its place in paths().
    std::optional<std::size_t> rival{};  ///< Another image that fits as well.
    bool has_extension = false;

    /// Leading folders that the name has and the path lacks, unless they end in this folder.
    std::string other_folder{};
  };
  std::optional<Match> find(std::string_view name) const;

  const std::vector<std::string>& paths() const { return paths_; }

  /// In any one path.
  std::size_t most_spaces() const { return most_spaces_; }

 private:
  // One way to name an image. It is spelt backwards, so that names which end alike sort together.
  struct Key {
    std::string backwards;
    int endings_dropped;  // So "x" means x.png sooner than x.bin.png.
    std::size_t image;

    auto operator<=>(const Key&) const = default;
  };

  std::optional<Match> find_backwards(std::string_view backwards, bool whole_path) const;

  std::vector<std::string> paths_;
  std::string folder_backwards_;
  std::optional<Split> split_;  // That the folder is named for.
  std::vector<Key> keys_;
  std::size_t most_spaces_ = 0;
};

}  // namespace headrace::recordtool

#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::pages {

/// Also of formats that cannot be read, so that such a file is an error and not an oversight.
bool has_image_extension(const std::filesystem::path& path);

/// Finds pages' images on the disk. The path in a published file seldom leads to its image, as it
/// is often from another folder, from another computer, or a URL. It lists each folder once.
class ImageFinder {
 public:
  /// `stated` is the path that the file `xml` gives. Returns an absolute one. Throws Error if there
  /// is no such image, or it is in doubt.
  std::filesystem::path find(const std::filesystem::path& xml, std::string_view stated);

 private:
  using Paths = std::vector<std::filesystem::path>;

  struct Folder {
    std::map<std::string, Paths> images_by_stem{};
    Paths image_folders{};
  };

  const Folder& list(const std::filesystem::path& folder);
  Paths image_folders_near(const std::filesystem::path& folder);
  std::optional<std::filesystem::path> find_in(const Paths& folders,
                                               const std::filesystem::path& name);

  std::map<std::filesystem::path, Folder> folders_;
};

}  // namespace headrace::pages

#include "pages/image_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <headrace/error.hpp>

#include "terminal/text.hpp"
#include "unicode/unicode.hpp"

namespace headrace::pages {
namespace {

namespace fs = std::filesystem;

/// As "images", "JPG" or "OCR-D-IMG".
bool is_image_folder_name(const fs::path& folder) {
  constexpr auto words = std::to_array<std::string_view>(
      {"image", "images", "img", "imgs", "jpeg", "jpg", "png", "scans", "tif", "tiff"});
  const std::string name = in_small_letters(folder.filename().native());
  return std::ranges::count(words, name.substr(name.find_last_of("-_ ") + 1)) > 0;
}

std::string percent_decoded(std::string_view url) {
  std::string text;
  for (std::size_t i = 0; i < url.size(); ++i) {
    const char* digits = url.data() + i + 1;
    std::uint8_t byte = 0;
    const bool is_escape = url[i] == '%' && i + 2 < url.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    text += is_escape ? static_cast<char>(byte) : url[i];
    if (is_escape) i += 2;
  }
  return text;
}

/// Of a URL, only the last name counts.
fs::path as_local_path(std::string_view stated) {
  std::string path(stated);
  std::ranges::replace(path, '\\', '/');
  if (!is_url(path)) return path;
  return fs::path(percent_decoded(path.substr(0, path.find_first_of("?#")))).filename();
}

/// As "x" for x.xml, x.alto.xml and x.jpg.xml.
fs::path name_of_page(const fs::path& xml) {
  const fs::path stem = xml.stem();
  const std::string ending = in_small_letters(stem.extension().native());
  return ending == ".alto" || ending == ".page" ? stem.stem() : stem;
}

std::string stem_key(const fs::path& name) {
  const fs::path stem = has_image_extension(name) ? name.stem() : name.filename();
  return in_small_letters(composed(stem.native()));
}

bool is_image_file(const fs::path& path) {
  std::error_code unknown;
  return has_image_extension(path) && fs::is_regular_file(path, unknown);
}

}  // namespace

bool has_image_extension(const fs::path& path) {
  constexpr std::array extensions{".png",  ".jpg", ".jpeg", ".jpe",  ".jfif", ".tif",
                                  ".tiff", ".bmp", ".gif",  ".jp2",  ".pbm",  ".pgm",
                                  ".ppm",  ".pnm", ".webp", ".heic", ".avif"};
  return std::ranges::count(extensions, in_small_letters(path.extension().native())) > 0;
}

const ImageFinder::Folder& ImageFinder::list(const fs::path& folder) {
  const auto [found, is_new] = folders_.try_emplace(folder);
  if (!is_new) return found->second;
  std::error_code absent;
  Paths entries(fs::directory_iterator(folder, absent), fs::directory_iterator{});
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    if (has_image_extension(entry)) found->second.images_by_stem[stem_key(entry)].push_back(entry);
    if (is_image_folder_name(entry)) found->second.image_folders.push_back(entry);
  }
  return found->second;
}

/// For a/b/: a/b/images/, then a/images/, then images/b/. Other folders may be other books.
ImageFinder::Paths ImageFinder::image_folders_near(const fs::path& folder) {
  Paths near = list(folder).image_folders;
  const fs::path parent = folder.parent_path();
  std::ranges::copy(list(parent).image_folders, std::back_inserter(near));
  for (const fs::path& images : list(parent.parent_path()).image_folders) {
    near.push_back(images / folder.filename());
  }
  return near;
}

/// The image of that name, or else with another extension.
std::optional<fs::path> ImageFinder::find_in(const Paths& folders, const fs::path& name) {
  std::optional<fs::path> image;
  for (const fs::path& folder : folders) {
    const auto& images_by_stem = list(folder).images_by_stem;
    const auto found = images_by_stem.find(stem_key(name));
    if (found == images_by_stem.end()) continue;
    const Paths& alike = found->second;
    const fs::path best =
        std::ranges::count(alike, folder / name) > 0 ? folder / name : alike.front();
    if (image && image != best) {
      throw Error(fmt::format("its image could be {} or {}. Put the right one beside it.",
                              in_quotes(image->native()), in_quotes(best.native())));
    }
    image = best;
  }
  return image;
}

fs::path ImageFinder::find(const fs::path& xml, std::string_view stated) {
  const fs::path folder = fs::absolute(xml).lexically_normal().parent_path();
  const fs::path path = as_local_path(stated);
  if (path.is_relative()) {
    for (const fs::path& base : {folder, folder.parent_path()}) {
      if (is_image_file(base / path)) return (base / path).lexically_normal();
    }
  }
  const std::array<Paths, 3> places{{{folder}, {folder.parent_path()}, image_folders_near(folder)}};
  for (const fs::path& name : {path.filename(), name_of_page(xml)}) {
    for (const Paths& folders : places) {
      if (const std::optional<fs::path> image = find_in(folders, name)) return *image;
    }
  }
  if (path.is_absolute() && is_image_file(path)) return path.lexically_normal();
  throw Error(fmt::format(
      "its image{} is not beside it, in the folder above, or in one such as images/. Put it there.",
      stated.empty() ? "" : " " + in_quotes(without_secrets(stated))));
}

}  // namespace headrace::pages

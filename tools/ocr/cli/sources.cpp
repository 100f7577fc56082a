#include "ocr/cli/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "ocr/model/read_file.hpp"
#include "pages/document.hpp"
#include "pages/image_finder.hpp"
#include "terminal/like_notes.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

namespace fs = std::filesystem;
using pages::has_image_extension;

bool is_named_as_records(const fs::path& path) {
  return path.filename().native().find(".tfrec") != std::string::npos;
}

bool is_image_or_xml(const fs::path& path) {
  return has_image_extension(path) || pages::is_xml_name(path.native());
}

bool holds_records(const fs::path& path) {
  if (is_image_or_xml(path)) return false;
  if (is_named_as_records(path)) return true;  // Even when the first record is damaged.
  try {
    Element record;
    return tfrecord(path).iterate({.threads = 1}).next(record);
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> files_named_by(const std::string& argument) {
  std::error_code unknown;
  if (fs::is_regular_file(argument, unknown)) return {argument};
  std::vector<std::string> paths;
  for (const Element& file : list_files(argument))
    paths.push_back(file["path"].item<std::string>());
  return paths;
}

bool is_junk_folder(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
}

/// Gathers the files in folders and below them. Links are followed, but to no folder twice.
class FolderSearch {
 public:
  explicit FolderSearch(const std::string& output) {
    std::error_code absent;
    visited_.insert(fs::canonical(output, absent));
  }

  std::vector<std::string> files_below(const fs::path& folder) {
    std::error_code error;
    visited_.insert(fs::canonical(folder, error));
    std::vector<fs::path> entries(fs::directory_iterator(folder, error), fs::directory_iterator{});
    if (error) throw Error(fmt::format("cannot list {}: {}.", folder.native(), error.message()));
    std::ranges::sort(entries);
    std::vector<std::string> files = files_in(folder, entries);
    for (const fs::path& entry : entries) {
      if (is_junk_folder(entry.filename()) || !fs::is_directory(entry, error)) continue;
      if (visited_.contains(fs::canonical(entry, error))) continue;
      std::ranges::move(files_below(entry), std::back_inserter(files));
    }
    return files;
  }

 private:
  static std::vector<std::string> files_in(const fs::path& folder,
                                           const std::vector<fs::path>& entries) {
    try {
      return files_named_by(folder);
    } catch (const Error&) {
      // The library refuses a folder that has only side files and subfolders.
      const auto is_wanted = [](const fs::path& entry) {
        return !is_junk_folder(entry.filename()) && !fs::is_directory(entry) &&
               (is_image_or_xml(entry) || is_named_as_records(entry));
      };
      if (std::ranges::any_of(entries, is_wanted)) throw;
      return {};
    }
  }

  std::set<fs::path> visited_;
};

/// Images are read from the disk alone. All else is tried as records, which shows what is wrong.
Source remote_source(const std::string& url) {
  const std::string name = without_secrets(url);
  if (!is_image_or_xml(name)) return {Source::Kind::records, url};
  return {Source::Kind::nothing,
          fmt::format("{}: only records can be URLs. Download this {} first.", name,
                      has_image_extension(name) ? "image" : "file")};
}

void add_files(const std::string& argument, std::vector<Source>& sources) {
  for (const fs::path path : files_named_by(argument)) {
    if (is_url(path.native())) {
      sources.push_back(remote_source(path));
    } else if (pages::is_xml_name(path.native())) {
      // A glob catches these too.
      if (pages::is_catalogue_name(path.native()) && !pages::format_of_file(path)) continue;
      sources.push_back({Source::Kind::page, path, path.parent_path()});
    } else {
      sources.push_back({holds_records(path) ? Source::Kind::records : Source::Kind::image, path});
    }
  }
}

void add_folder(const std::string& folder, const std::string& output, std::vector<Source>& sources,
                terminal::LikeNotes& notes) {
  const std::size_t earlier = sources.size();
  for (const fs::path path : FolderSearch(output).files_below(folder)) {
    if (pages::is_xml_name(path.native()) && pages::format_of_file(path)) {
      sources.push_back({Source::Kind::page, path, folder});
    } else if (holds_records(path)) {
      sources.push_back({Source::Kind::records, path});
    } else if (has_image_extension(path) || !path.has_extension()) {
      sources.push_back({Source::Kind::image, path});
    } else if (path.filename() != "Thumbs.db" && !pages::is_catalogue_name(path.native())) {
      notes.add("left out", "file", path, "it is not an image, records, PAGE or ALTO");
    }
  }
  if (sources.size() == earlier) throw Error("this folder holds neither images nor records.");
}

void remove_images_of_pages(std::vector<Source>& sources) {
  if (std::ranges::count(sources, Source::Kind::image, &Source::kind) == 0) return;
  pages::ImageFinder finder;
  std::set<fs::path> images;
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::page) continue;
    try {
      const std::string xml = ocr::read_whole_file(source.text, pages::max_document_bytes);
      images.insert(finder.find(source.text, pages::parse_page(xml).image));
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): reading it says why.
    }
  }
  std::erase_if(sources, [&](const Source& source) {
    return source.kind == Source::Kind::image &&
           images.contains(fs::absolute(source.text).lexically_normal());
  });
}

/// Where there are records, the library's own errors are the better.
bool names_images_alone(const std::string& argument) {
  std::error_code no_folder;
  const fs::directory_iterator entries(argument, no_folder);
  if (is_url(argument) || is_named_as_records(argument) ||
      std::any_of(entries, {}, is_named_as_records)) {
    return false;
  }
  try {
    const std::vector<std::string> files =
        no_folder ? files_named_by(argument) : FolderSearch("").files_below(argument);
    return std::ranges::any_of(files, is_image_or_xml) &&
           std::ranges::none_of(files, holds_records);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::vector<Source> find_sources(const std::vector<std::string>& arguments,
                                 const std::string& output) {
  std::vector<Source> sources;
  terminal::LikeNotes notes;
  for (const std::string& argument : arguments) {
    try {
      std::error_code unknown;
      if (fs::is_directory(argument, unknown)) {
        add_folder(argument, output, sources, notes);
      } else {
        add_files(argument, sources);
      }
    } catch (const Error& error) {
      const std::string_view file = error.origin().file;
      sources.push_back(
          {Source::Kind::nothing,
           fmt::format("{}: {}", without_secrets(file.empty() ? argument : file), error.reason())});
    }
  }
  notes.print();
  remove_images_of_pages(sources);
  return sources;
}

Dataset open_records(const std::vector<std::string>& arguments, const FileOptions& options) {
  const auto images = std::ranges::find_if(arguments, names_images_alone);
  if (images == arguments.end()) return tfrecord(arguments, options);
  throw std::runtime_error(fmt::format(
      "{}: these are images or pages, and not records. Pack their folder with `recordtool convert "
      "FOLDER -o data`, and give data in its place.",
      printable(*images)));
}

}  // namespace headrace::ocrtool

#include "ocr/cli/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <headrace/headrace.hpp>

#include "terminal/console.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

/// Also of formats that cannot be read, so that such a file is an error and not an oversight.
bool has_image_extension(const std::filesystem::path& path) {
  constexpr std::array extensions{".png", ".jpg",  ".jpeg", ".jpe",  ".jfif",
                                  ".tif", ".tiff", ".bmp",  ".gif",  ".jp2",
                                  ".pbm", ".pgm",  ".ppm",  ".webp", ".heic"};
  std::string extension = path.extension();
  for (char& letter : extension) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return std::ranges::find(extensions, extension) != extensions.end();
}

bool holds_records(const std::filesystem::path& path) {
  if (has_image_extension(path)) return false;
  // The name still tells when the first record is damaged.
  if (path.filename().string().find(".tfrec") != std::string::npos) return true;
  try {
    Element record;
    return tfrecord(path).iterate({.threads = 1}).next(record);
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> files_named_by(const std::string& argument) {
  std::error_code unknown;
  if (std::filesystem::is_regular_file(argument, unknown)) return {argument};
  std::vector<std::string> paths;
  for (const Element& file : list_files(argument))
    paths.push_back(file["path"].item<std::string>());
  return paths;
}

/// Images are read from the disk alone. All else is tried as records, which shows what is wrong.
Source remote_source(const std::string& url) {
  const std::string name = without_secrets(url);
  if (!has_image_extension(name)) return {Source::Kind::records, url};
  return {Source::Kind::nothing, name + ": only records can be URLs. Download this image first."};
}

void add_sources(const std::string& argument, std::vector<Source>& sources) {
  std::error_code unknown;
  const bool folder = std::filesystem::is_directory(argument, unknown);
  const std::vector<std::string> paths = files_named_by(argument);
  std::vector<std::string> left_out;
  for (const std::filesystem::path path : paths) {
    if (is_url(path.native())) {
      sources.push_back(remote_source(path));
    } else if (holds_records(path)) {
      sources.push_back({Source::Kind::records, path});
    } else if (!folder || has_image_extension(path) || !path.has_extension()) {
      sources.push_back({Source::Kind::image, path});
    } else {
      left_out.push_back(path.filename());
    }
  }
  if (left_out.size() == paths.size()) {
    throw Error({}, "this folder holds neither images nor records.", {.file = argument});
  }
  std::erase(left_out, "Thumbs.db");
  if (left_out.empty()) return;
  terminal::print_note(fmt::format("warning: {}: left out what is neither an image nor records: {}",
                                   printable(argument), quoted_list(left_out)));
}

}  // namespace

std::vector<Source> find_sources(const std::vector<std::string>& arguments) {
  std::vector<Source> sources;
  for (const std::string& argument : arguments) {
    try {
      add_sources(argument, sources);
    } catch (const Error& error) {
      sources.push_back({Source::Kind::nothing,
                         fmt::format("{}: {}", without_secrets(argument), error.reason())});
    }
  }
  return sources;
}

}  // namespace headrace::ocrtool

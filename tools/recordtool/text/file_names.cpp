#include "recordtool/text/file_names.hpp"

#include <algorithm>
#include <initializer_list>

namespace headrace::recordtool {
namespace {

char small_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::string_view without_ending(std::string_view name,
                                std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (name.size() <= ending.size()) continue;
    const std::size_t stem = name.size() - ending.size();
    if (std::ranges::equal(name.substr(stem), ending, {}, small_letter))
      return name.substr(0, stem);
  }
  return name;
}

}  // namespace

// Formats that we cannot decode are here too, so that they are refused by name, not passed over.
std::string_view without_image_extension(std::string_view name) {
  return without_ending(
      name, {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp",
             ".pbm", ".pgm", ".ppm", ".pnm", ".jp2", ".heic", ".avif"});
}

std::string_view without_processing_mark(std::string_view stem) {
  return without_ending(stem, {".bin", ".nrm", ".raw", ".dew"});
}

std::string_view without_text_extension(std::string_view name) {
  return without_ending(name, {".gt.txt", ".txt"});
}

bool is_image_name(std::string_view name) { return without_image_extension(name) != name; }

bool is_text_name(std::string_view name) { return without_text_extension(name) != name; }

bool is_ground_truth_name(std::string_view name) {
  return without_ending(name, {".gt.txt"}) != name;
}

bool is_table_name(std::string_view name) { return without_ending(name, {".csv", ".tsv"}) != name; }

std::string_view first_folder(std::string_view path) {
  const std::size_t slash = path.find('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), small_letter);
  return lower;
}

}  // namespace headrace::recordtool

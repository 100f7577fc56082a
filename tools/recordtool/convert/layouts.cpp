#include "recordtool/convert/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/error.hpp>
#include <set>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/convert/classes.hpp"
#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/convert/paired_files.hpp"
#include "recordtool/file_names.hpp"
#include "recordtool/labels/label_file.hpp"

namespace headrace::recordtool {
namespace {

// As the user would write it in a path, so links are not followed.
std::string own_name(const std::string& folder) {
  return (std::filesystem::absolute(folder) / "").lexically_normal().parent_path().filename();
}

LabelFile read_label_file(const ImageNames& images, const ConvertOptions& options) {
  try {
    return parse_label_file(read_whole(options.labels, max_label_file_bytes), images,
                            options.label_format, options.encoding);
  } catch (const Error& error) {
    throw Error("", error.reason(), {.file = options.labels});
  }
}

Listing list_labelled(InputFiles& files, const ConvertOptions& options) {
  const ImageNames images(std::move(files.images), own_name(options.input));
  LabelFile file = read_label_file(images, options);
  const std::string shown = printable(options.labels);
  Listing listing{.layout = Layout::labels};
  listing.description =
      fmt::format("images with {} from {} ({})", options.labels_are_classes ? "classes" : "text",
                  shown, file.kind);
  std::set<std::size_t> disputed;
  for (auto& [image, reason] : file.disputes) {
    disputed.insert(image);
    listing.bad_files.push_back({images.paths()[image], std::move(reason)});
  }
  for (std::size_t image = 0; image < file.labels.size(); ++image) {
    const std::string& path = images.paths()[image];
    if (!file.labels[image].empty()) {
      listing.samples.push_back({.image = path, .label = std::move(file.labels[image])});
    } else if (!disputed.contains(image)) {
      listing.images_without_label.push_back(path);
    }
  }
  for (auto& [line, name] : file.strays) {
    listing.lines_without_image.push_back(line);
    listing.labels_without_image.push_back(std::move(name));
  }
  for (const std::string& warning : file.warnings) {
    listing.warnings.push_back(fmt::format("{}: {}", shown, warning));
  }
  if (listing.samples.empty() && listing.bad_files.empty()) {
    throw Error(fmt::format("{}: it is {}, but every image's label is empty.", shown, file.kind));
  }
  if (options.labels_are_classes) number_classes(listing);
  return listing;
}

Listing list_unlabelled(const InputFiles& files) {
  Listing listing{.layout = Layout::images, .description = "images with no labels"};
  for (const std::string& image : files.images) listing.samples.push_back({.image = image});
  return listing;
}

[[noreturn]] void refuse_unpaired(const InputFiles& files, const std::string& input) {
  throw Error(fmt::format(
      "{}: found no image with a transcription beside it, such as x.png with x.gt.txt or x.txt. "
      "Images without one: {}. Text files without an image: {}. If the labels are elsewhere, give "
      "--labels or --layout.",
      printable(input), quoted_list(files.images), quoted_list(files.texts)));
}

bool is_split_name(const std::string& folder) {
  static const std::set<std::string> names{"train", "training",   "test", "testing", "val",
                                           "valid", "validation", "dev",  "eval"};
  return names.contains(lower_case(folder));
}

// For files among which no image has a transcription.
Layout guess_layout(const InputFiles& files, const std::string& input) {
  // More than a README and a licence: these are transcriptions whose names do not fit.
  const bool many_texts = files.texts.size() > std::max<std::size_t>(files.images.size() / 2, 2);
  if (many_texts || std::ranges::any_of(files.texts, is_ground_truth_name)) {
    refuse_unpaired(files, input);
  }
  std::set<std::string> folders;
  std::size_t loose = 0;
  for (const std::string& image : files.images) {
    const std::size_t slash = image.find('/');
    if (slash == std::string::npos) {
      ++loose;
    } else {
      folders.insert(image.substr(0, slash));
    }
  }
  if (folders.size() < 2 || 2 * loose > files.images.size()) return Layout::images;
  if (std::ranges::count_if(folders, is_split_name) < 2) return Layout::classes;
  throw Error(fmt::format(
      "{}: its folders {} look like a split, not classes. Convert each by itself, or give "
      "--layout.",
      printable(input), quoted_list(std::vector<std::string>(folders.begin(), folders.end()))));
}

Listing list_by_names(const InputFiles& files, const ConvertOptions& options) {
  if (!options.layout || options.layout == Layout::pairs) {
    Listing pairs = pair_files(files);
    if (!pairs.samples.empty()) return pairs;
    if (options.layout) refuse_unpaired(files, options.input);
  }
  const Layout layout = options.layout ? *options.layout : guess_layout(files, options.input);
  Listing listing = layout == Layout::classes ? list_class_folders(files) : list_unlabelled(files);
  if (listing.samples.empty()) {
    throw Error(fmt::format("{}: no image is in a class's folder.", printable(options.input)));
  }
  std::vector<std::string> unread = files.tables;
  unread.insert(unread.end(), files.texts.begin(), files.texts.end());
  if (!options.layout && !unread.empty()) {
    listing.warnings.push_back(fmt::format(
        "not read: {}. If the labels are there, give the file with --labels", quoted_list(unread)));
  }
  return listing;
}

}  // namespace

Listing find_samples(const ConvertOptions& options) {
  InputFiles files = find_input_files(options.input, options.output);
  if (files.images.empty()) {
    throw Error(fmt::format("{}: no file in or below it is named like an image, such as x.png.",
                            printable(options.input)));
  }
  Listing listing =
      options.labels.empty() ? list_by_names(files, options) : list_labelled(files, options);
  listing.warnings.insert(listing.warnings.end(), files.warnings.begin(), files.warnings.end());
  for (Sample& sample : listing.samples) {
    std::error_code unreadable;  // It fails by name when it is read.
    const auto bytes =
        std::filesystem::file_size(std::filesystem::path(options.input) / sample.image, unreadable);
    sample.image_bytes = unreadable ? 0 : static_cast<std::int64_t>(bytes);
  }
  return listing;
}

}  // namespace headrace::recordtool

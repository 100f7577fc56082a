#include "recordtool/convert/label_files.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <headrace/error.hpp>
#include <set>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/labels/label_file.hpp"
#include "recordtool/text/file_names.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::string_view split_placeholder = "{split}";

/// A label file, and the folder that its names are within.
struct LabelledFolder {
  std::string label_file;
  std::string prefix;  ///< The folder's path in the input, with a final slash unless it is empty.
  ImageNames images;
};

LabelFile read_label_file(const LabelledFolder& folder, const ConvertOptions& options) {
  try {
    return parse_label_file(read_whole(folder.label_file, max_label_file_bytes), folder.images,
                            options.label_format, options.encoding);
  } catch (const Error& error) {
    throw Error("", error.reason(), {.file = folder.label_file});
  }
}

void add_labels_of(const LabelledFolder& folder, const ConvertOptions& options, Listing& listing) {
  LabelFile file = read_label_file(folder, options);
  const std::string shown = printable(folder.label_file);
  listing.description +=
      fmt::format("{}{} ({})", listing.description.empty() ? "" : ", ", shown, file.kind);
  std::set<std::size_t> disputed;
  for (auto& [image, reason] : file.disputes) {
    disputed.insert(image);
    listing.bad_files.push_back({folder.prefix + folder.images.paths()[image], std::move(reason)});
  }
  for (std::size_t image = 0; image < file.labels.size(); ++image) {
    std::string path = folder.prefix + folder.images.paths()[image];
    if (!file.labels[image].empty()) {
      listing.samples.push_back({.image = std::move(path), .label = std::move(file.labels[image])});
    } else if (!disputed.contains(image)) {
      listing.images_without_label.push_back(std::move(path));
    }
  }
  for (auto& [line, name] : file.strays) {
    listing.lines_without_image.push_back(fmt::format("{}: line {}", shown, with_commas(line)));
    listing.labels_without_image.push_back(std::move(name));
  }
  for (const std::string& warning : file.warnings) {
    listing.warnings.push_back(fmt::format("{}: {}", shown, warning));
  }
}

void add_labels_by_split(const InputFiles& files, const ConvertOptions& options, Listing& listing) {
  for (const std::string& split : listing.splits) {
    const std::string path = boost::replace_all_copy(options.labels, split_placeholder, split);
    const std::string prefix = split + '/';
    std::vector<std::string> images;
    for (const std::string& image : files.images) {
      if (image.starts_with(prefix)) images.push_back(image.substr(prefix.size()));
    }
    if (std::filesystem::exists(path)) {
      add_labels_of({path, prefix, ImageNames(std::move(images), split)}, options, listing);
      continue;
    }
    listing.warnings.push_back(fmt::format("{}: there is no such file", path));
    for (const std::string& image : images) listing.images_without_label.push_back(prefix + image);
  }
  if (!listing.description.empty()) return;
  throw Error(fmt::format("{}: there is no such file for any of the splits, which are {}.",
                          printable(options.labels), quoted_list(listing.splits)));
}

}  // namespace

Listing list_labelled(InputFiles& files, std::span<const std::string> splits,
                      const ConvertOptions& options) {
  Listing listing{.layout = Layout::labels, .splits = {splits.begin(), splits.end()}};
  if (!splits.empty() && options.labels.find(split_placeholder) != std::string::npos) {
    add_labels_by_split(files, options, listing);
  } else {
    add_labels_of(
        {options.labels, "", ImageNames(std::move(files.images), own_name(options.input))}, options,
        listing);
  }
  if (listing.samples.empty() && listing.bad_files.empty()) {
    throw Error(fmt::format("{}: every image's label is empty.", listing.description));
  }
  listing.description =
      fmt::format("images with {} from {}", options.has_class_labels() ? "classes" : "text",
                  listing.description);
  return listing;
}

}  // namespace headrace::recordtool

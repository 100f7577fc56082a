#include "recordtool/convert/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <headrace/error.hpp>
#include <set>
#include <utility>

#include "lib/base/text.hpp"
#include "recordtool/convert/class_folders.hpp"
#include "recordtool/convert/class_list.hpp"
#include "recordtool/convert/classes.hpp"
#include "recordtool/convert/input_files.hpp"
#include "recordtool/convert/label_files.hpp"
#include "recordtool/convert/page_files.hpp"
#include "recordtool/convert/paired_files.hpp"
#include "recordtool/convert/splits.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/split_names.hpp"

namespace headrace::recordtool {
namespace {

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

Listing guess_layout(const InputFiles& files, std::span<const std::string> splits,
                     const std::string& input) {
  Listing pairs = pair_files(files);
  if (!pairs.samples.empty()) return pairs;
  // More than a README and a licence: these are transcriptions whose names do not fit.
  const bool many_texts =
      files.texts.size() > std::max<std::size_t>(files.images.size() / 2, 2 + splits.size());
  if (many_texts || std::ranges::any_of(files.texts, is_ground_truth_name)) {
    refuse_unpaired(files, input);
  }
  Listing listing = list_class_folders(files, splits);
  if (!looks_like_classes(listing)) listing = list_unlabelled(files);
  std::vector<std::string> unread = files.tables;
  unread.insert(unread.end(), files.texts.begin(), files.texts.end());
  if (!unread.empty()) {
    listing.warnings.push_back(fmt::format(
        "not read: {}. If the labels are there, give the file with --labels", quoted_list(unread)));
  }
  return listing;
}

Listing list_in_layout(InputFiles& files, std::span<const std::string> splits,
                       const ConvertOptions& options) {
  if (!options.labels.empty()) return list_labelled(files, splits, options);
  if (options.layout == Layout::images) return list_unlabelled(files);
  if (options.layout == Layout::pairs) {
    Listing pairs = pair_files(files);
    if (pairs.samples.empty()) refuse_unpaired(files, options.input);
    return pairs;
  }
  if (!options.layout && options.classes.empty()) return guess_layout(files, splits, options.input);
  Listing classes = list_class_folders(files, splits);
  if (!classes.samples.empty()) return classes;
  throw Error(fmt::format("{}: no image is in a class's folder.", printable(options.input)));
}

std::vector<std::string> take_images_outside(std::span<const std::string> splits,
                                             InputFiles& files) {
  const auto is_outside = [&](const std::string& image) {
    return !splits.empty() && std::ranges::count(splits, first_folder(image)) == 0;
  };
  std::vector<std::string> outside;
  std::ranges::copy_if(files.images, std::back_inserter(outside), is_outside);
  std::erase_if(files.images, is_outside);
  return outside;
}

// The labels of a test split are often withheld.
void keep_unlabelled_splits(Listing& listing) {
  std::set<std::string, std::less<>> bare(listing.splits.begin(), listing.splits.end());
  for (const Sample& sample : listing.samples) bare.erase(std::string(first_folder(sample.image)));
  for (const Remark& bad : listing.bad_files) bare.erase(std::string(first_folder(bad.file)));
  for (const std::string& split : bare) {
    listing.warnings.push_back(fmt::format(
        "no image in the split {} has a label, so its records have none", in_quotes(split)));
  }
  const auto is_kept = [&](const std::string& image) { return bare.contains(first_folder(image)); };
  for (const std::string& image : listing.images_without_label) {
    if (is_kept(image)) listing.samples.push_back({.image = image});
  }
  std::erase_if(listing.images_without_label, is_kept);
}

void add_classes(Listing& listing, const ConvertOptions& options) {
  number_classes(listing, options);
  const std::string folder = own_name(options.input);
  const bool by_value = !listing.classes.empty() && whole_number_in(listing.classes[0]) == 0;
  if (options.classes.empty() && !by_value && is_split_name(folder) && !is_training_name(folder)) {
    listing.warnings.push_back(fmt::format(
        "the classes of {} are numbered by themselves. To agree with training, convert the folder "
        "that has both, or give training's list with --classes",
        in_quotes(folder)));
  }
}

/// The PAGE and ALTO files, if they are what is to be converted.
std::vector<std::string> page_files_to_convert(InputFiles& files, const ConvertOptions& options) {
  const bool is_asked_for = options.layout == Layout::pages || options.page_format;
  if (!is_asked_for && (options.layout || !options.labels.empty() || !options.classes.empty())) {
    return {};
  }
  std::vector<std::string> page_files = find_page_files(files, options);
  if (is_asked_for && page_files.empty()) {
    throw Error(fmt::format("{}: no .xml file in or below it is {}.", printable(options.input),
                            options.page_format ? "in the format of --xml" : "PAGE or ALTO"));
  }
  if (page_files.empty() && !files.xml.empty()) {
    files.warnings.push_back("not read, as neither PAGE nor ALTO: " + quoted_list(files.xml));
  }
  // Lines that were cut already may lie beside their pages, and so may each page's plain text.
  if (is_asked_for || page_files.empty() || pair_files(files).samples.size() <= page_files.size()) {
    return page_files;
  }
  files.warnings.push_back(fmt::format("not read: {}. --layout pages cuts their lines instead",
                                       counted(std::ssize(page_files), "PAGE or ALTO file")));
  return {};
}

}  // namespace

Listing find_samples(const ConvertOptions& options) {
  InputFiles files = find_input_files(options.input, options.output);
  if (const auto page_files = page_files_to_convert(files, options); !page_files.empty()) {
    return list_pages(page_files, files, options);
  }
  if (files.images.empty()) {
    throw Error(fmt::format("{}: no file in or below it is named like an image, such as x.png.",
                            printable(options.input)));
  }
  const std::vector<std::string> splits = find_splits(files, options);
  std::vector<std::string> outside = take_images_outside(splits, files);
  Listing listing = list_in_layout(files, splits, options);
  listing.splits = splits;
  keep_unlabelled_splits(listing);
  std::ranges::move(outside, std::back_inserter(listing.images_without_label));
  if (listing.layout == Layout::classes || options.has_class_labels())
    add_classes(listing, options);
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

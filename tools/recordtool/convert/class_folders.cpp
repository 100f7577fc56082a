#include "recordtool/convert/class_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "lib/base/text.hpp"
#include "recordtool/text/file_names.hpp"
#include "recordtool/text/split_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

/// The start of the paths of a split's classes. Archives often unpack to train/train/, and
/// test/images/ is no class either.
std::string class_prefix(const std::string& split, const InputFiles& files) {
  std::string prefix = split + '/';
  std::set<std::string_view> inner;
  for (const std::string_view image : files.images) {
    if (image.starts_with(prefix)) inner.insert(first_folder(image.substr(prefix.size())));
  }
  if (inner.size() != 1) return prefix;
  const std::string only = lower_case(*inner.begin());
  const bool wraps = only == lower_case(split) || is_container_name(only);
  return wraps ? fmt::format("{}{}/", prefix, *inner.begin()) : prefix;
}

}  // namespace

Listing list_class_folders(const InputFiles& files, std::span<const std::string> splits) {
  std::vector<std::string> prefixes;
  for (const std::string& split : splits) prefixes.push_back(class_prefix(split, files));
  if (splits.empty()) prefixes.emplace_back();
  const auto class_of = [&](std::string_view path) {
    const auto prefix =
        std::ranges::find_if(prefixes, [&](const auto& start) { return path.starts_with(start); });
    return prefix == prefixes.end() ? "" : composed(first_folder(path.substr(prefix->size())));
  };

  Listing listing{.layout = Layout::classes,
                  .description = "a folder for each class",
                  .splits = {splits.begin(), splits.end()}};
  std::set<std::string> unused;
  for (const std::string& folder : files.folders) unused.insert(class_of(folder + '/'));
  unused.erase("");
  listing.classes.assign(unused.begin(), unused.end());
  for (const std::string& image : files.images) {
    std::string name = class_of(image);
    unused.erase(name);
    if (name.empty()) {
      listing.images_without_label.push_back(image);
    } else {
      listing.samples.push_back({.image = image, .label = std::move(name)});
    }
  }
  if (!unused.empty()) {
    listing.warnings.push_back(
        fmt::format("these folders have no image, and still take a class's number: {}",
                    quoted_list(std::vector<std::string>(unused.begin(), unused.end()))));
  }
  return listing;
}

bool looks_like_classes(const Listing& listing) {
  std::map<std::string_view, std::int64_t> lead;  // Of images with a class over those without.
  for (const Sample& sample : listing.samples) ++lead[listing.split_of(sample.image)];
  for (const std::string& image : listing.images_without_label) --lead[listing.split_of(image)];
  std::set<std::string_view> classes;
  for (const Sample& sample : listing.samples) {
    if (lead[listing.split_of(sample.image)] >= 0) classes.insert(sample.label);
  }
  return classes.size() >= 2;
}

}  // namespace headrace::recordtool

#include "recordtool/convert/classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <set>

#include "lib/base/text.hpp"
#include "recordtool/file_names.hpp"

namespace headrace::recordtool {
namespace {

// Up to 999,999, and spelt in the one way. "007" and "20240131" are names.
bool is_class_number(const std::string& label) {
  return label.size() <= 6 && label.find_first_not_of("0123456789") == std::string::npos &&
         (label == "0" || !label.starts_with('0'));
}

void number_by_name(const std::set<std::string>& names, Listing& listing) {
  for (const std::string& name : names) {
    if (name.find_first_of("\r\n") == std::string::npos && is_utf8(name)) continue;
    throw Error(
        fmt::format("the class {} needs a name that is one line of UTF-8.", in_quotes(name)));
  }
  listing.classes.assign(names.begin(), names.end());
  for (Sample& sample : listing.samples) {
    sample.class_number =
        std::ranges::lower_bound(listing.classes, sample.label) - listing.classes.begin();
  }
}

}  // namespace

Listing list_class_folders(const InputFiles& files) {
  Listing listing{.layout = Layout::classes, .description = "a folder for each class"};
  std::set<std::string> names;
  for (const std::string& folder : files.folders) names.insert(composed(folder));
  std::set<std::string> unused = names;
  for (const std::string& image : files.images) {
    const std::size_t slash = image.find('/');
    if (slash == std::string::npos) {
      listing.images_without_label.push_back(image);
    } else {
      listing.samples.push_back({.image = image, .label = composed(image.substr(0, slash))});
      unused.erase(listing.samples.back().label);
    }
  }
  if (!unused.empty()) {
    listing.warnings.push_back(
        fmt::format("these folders have no image, and still take a class's number: {}",
                    quoted_list(std::vector<std::string>(unused.begin(), unused.end()))));
  }
  number_by_name(names, listing);
  return listing;
}

void number_classes(Listing& listing) {
  std::set<std::string> names;
  for (const Sample& sample : listing.samples) names.insert(sample.label);
  if (!std::ranges::all_of(names, is_class_number)) return number_by_name(names, listing);
  for (Sample& sample : listing.samples) {
    sample.class_number = std::stoi(sample.label);
    while (std::ssize(listing.classes) <= sample.class_number) {
      listing.classes.push_back(std::to_string(listing.classes.size()));
    }
  }
}

std::string class_list(const Listing& listing) {
  std::string text;
  for (const std::string& name : listing.classes) text += name + '\n';
  return text;
}

}  // namespace headrace::recordtool

#include "recordtool/convert/classes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <headrace/error.hpp>
#include <map>
#include <set>

#include "lib/base/text.hpp"
#include "recordtool/convert/class_list.hpp"
#include "recordtool/convert/make_record.hpp"
#include "recordtool/text/split_names.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t max_class_list_bytes = 100'000'000;

/// How many images have each label.
using LabelCounts = std::map<std::string, std::int64_t>;

bool is_spreadsheet_error(std::string_view label) {
  constexpr auto errors = std::to_array<std::string_view>(
      {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!"});
  return std::ranges::count(errors, label) > 0;
}

LabelCounts count_labels(const Listing& listing) {
  LabelCounts counts;
  for (const std::string& name : listing.classes) counts[name] = 0;
  for (const Sample& sample : listing.samples) {
    if (!sample.label.empty() && !is_spreadsheet_error(sample.label)) ++counts[sample.label];
  }
  return counts;
}

/// Beside "7", "007" is a name.
std::optional<std::int64_t> value_among(const LabelCounts& counts, const std::string& label) {
  const std::optional<std::int64_t> value = whole_number_in(label);
  const bool padded = value && label.size() > 1 && label[0] == '0' && std::isdigit(label[1]) != 0;
  return padded && counts.contains(std::to_string(*value)) ? std::nullopt : value;
}

bool are_mostly_numbers(const LabelCounts& counts) {
  std::int64_t numbers = 0;
  std::int64_t numbered_images = 0;
  std::int64_t images = 0;
  for (const auto& [label, count] : counts) {
    images += count;
    if (!value_among(counts, label)) continue;
    ++numbers;
    numbered_images += count;
  }
  return 2 * numbers > std::ssize(counts) || (numbers > 0 && 10 * numbered_images >= 9 * images);
}

/// A folder with a name was made on purpose, so it is a class. A cell with one is left for a slip.
std::vector<std::string> classes_by_value(const LabelCounts& counts, Listing& listing) {
  std::vector<std::string> names;
  std::vector<std::string> others;
  for (const auto& [label, count] : counts) {
    const std::optional<std::int64_t> value = value_among(counts, label);
    if (!value) {
      others.push_back(label);
      continue;
    }
    while (std::ssize(names) <= *value) names.push_back(std::to_string(names.size()));
    if (label.find_first_not_of("0123456789") == std::string::npos) names[*value] = label;
  }
  if (listing.layout == Layout::classes && !others.empty()) {
    listing.warnings.push_back(
        fmt::format("the other classes are whole numbers, so these are numbered from {}: {}",
                    names.size(), quoted_list(others)));
    names.insert(names.end(), others.begin(), others.end());
  }
  return names;
}

std::vector<std::string> classes_by_name(const LabelCounts& counts, Listing& listing) {
  std::vector<std::string> names;
  std::vector<std::string> moved;
  for (const auto& [label, count] : counts) {
    const std::optional<std::int64_t> value = whole_number_in(label);
    if (value && value != std::ssize(names)) moved.push_back(label);
    names.push_back(label);
  }
  if (!moved.empty()) {
    listing.warnings.push_back(
        fmt::format("the classes are numbered by name, so these do not keep their value: {}",
                    quoted_list(moved)));
  }
  return names;
}

void point_out_near_duplicates(const std::vector<std::string>& names, Listing& listing) {
  std::map<std::string, std::vector<std::string>> alike;
  for (const std::string& name : names) alike[folded(name)].push_back(name);
  for (const auto& [letters, group] : alike) {
    // In "+" and "-", or "1.5" and "15", the punctuation is the point.
    if (group.size() < 2 || letters.find_first_not_of("0123456789") == std::string::npos) continue;
    listing.warnings.push_back(
        fmt::format("{} differ only in case or punctuation, and each is a class of its own",
                    quoted_list(group)));
  }
}

ClassList list_of_labels(Listing& listing) {
  const LabelCounts counts = count_labels(listing);
  ClassList list(are_mostly_numbers(counts) ? classes_by_value(counts, listing)
                                            : classes_by_name(counts, listing));
  point_out_near_duplicates(list.names(), listing);
  return list;
}

ClassList read_class_list(const std::string& path) {
  try {
    return ClassList::parse(read_whole(path, max_class_list_bytes));
  } catch (const Error& error) {
    throw Error("", error.reason(), {.file = path});
  }
}

/// A heading in the first line would move every class by one.
void check_first_class(const ClassList& list, const std::string& path, Listing& listing) {
  constexpr auto headings = std::to_array<std::string_view>(
      {"class", "classes", "classname", "classnames", "label", "labels", "name", "category"});
  const std::string& first = list.names().front();
  if (whole_number_in(first) || std::ranges::count(listing.samples, 0, &Sample::class_number) > 0) {
    return;
  }
  if (first.starts_with('#') || std::ranges::count(headings, folded(first)) > 0) {
    throw Error(fmt::format("{}: line 1: {} looks like a heading, and would be class 0. Remove it.",
                            printable(path), in_quotes(first)));
  }
  listing.warnings.push_back(
      fmt::format("{}: line 1: {} is class 0, though no image has it", path, in_quotes(first)));
}

std::string why_no_class(std::string_view label, const ConvertOptions& options) {
  if (!options.classes.empty())
    return fmt::format("is not a line of {}", printable(options.classes));
  if (is_spreadsheet_error(label)) return "is a spreadsheet's error";
  return "is not a whole number from 0 to 999,999, as most others are";
}

void set_strays_aside(Listing& listing, const ConvertOptions& options) {
  const auto is_stray = [](const Sample& sample) {
    return !sample.label.empty() && sample.class_number < 0;
  };
  std::vector<Remark> strays;
  std::set<std::string> labels;
  for (const Sample& sample : listing.samples) {
    if (!is_stray(sample)) continue;
    labels.insert(sample.label);
    strays.push_back({sample.image, fmt::format("its label {} {}.", in_quotes(sample.label),
                                                why_no_class(sample.label, options))});
  }
  if (!strays.empty() && !options.skip_bad) {
    throw Error(fmt::format(
        "{}: {}\nIn all, {} would have no class: {}. Mend the labels, list every class in a file "
        "for --classes, or give --skip-bad.",
        printable(strays[0].file), strays[0].reason, counted(std::ssize(strays), "image"),
        quoted_list(std::vector<std::string>(labels.begin(), labels.end()))));
  }
  listing.bad_files.insert(listing.bad_files.end(), strays.begin(), strays.end());
  std::erase_if(listing.samples, is_stray);
}

void point_out_untrained_classes(Listing& listing) {
  std::map<std::string_view, std::set<std::string>> by_split;
  for (const Sample& sample : listing.samples) {
    if (sample.class_number >= 0) by_split[listing.split_of(sample.image)].insert(sample.label);
  }
  std::set<std::string> trained;
  for (const auto& [split, classes] : by_split) {
    if (is_training_name(split)) trained.insert(classes.begin(), classes.end());
  }
  for (const auto& [split, classes] : by_split) {
    std::vector<std::string> untrained;
    std::ranges::set_difference(classes, trained, std::back_inserter(untrained));
    if (trained.empty() || untrained.empty()) continue;
    listing.warnings.push_back(fmt::format("the split {} has classes that training lacks: {}",
                                           in_quotes(split), quoted_list(untrained)));
  }
}

}  // namespace

void number_classes(Listing& listing, const ConvertOptions& options) {
  const ClassList list =
      options.classes.empty() ? list_of_labels(listing) : read_class_list(options.classes);
  for (Sample& sample : listing.samples) {
    if (const std::optional<std::int64_t> number = list.number_of(sample.label)) {
      sample.class_number = *number;
      sample.label = list.names()[*number];
    }
  }
  set_strays_aside(listing, options);
  if (!options.classes.empty()) check_first_class(list, options.classes, listing);
  point_out_untrained_classes(listing);
  listing.classes = list.names();
}

}  // namespace headrace::recordtool

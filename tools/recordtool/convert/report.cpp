#include "recordtool/convert/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "lib/base/text.hpp"
#include "pages/document.hpp"
#include "recordtool/convert/output_folder.hpp"
#include "terminal/console.hpp"
#include "terminal/json.hpp"

namespace headrace::recordtool {

std::string ConvertReport::path_of(const std::string& file) const {
  return std::filesystem::path(options_.input) / file;
}

std::string ConvertReport::describe(const Remark& remark) const {
  return fmt::format("{}: {}", printable(path_of(remark.file)), remark.reason);
}

void ConvertReport::found(const Listing& listing) {
  layout_ = listing.layout;
  description_ = listing.description;
  splits_ = listing.splits;
  classes_ = listing.classes;
  images_without_label_ = listing.images_without_label;
  labels_without_image_ = listing.labels_without_image;
  lines_without_text_ = listing.lines_without_text;
  unused_xml_ = listing.unused_xml;
  std::string no_label = "no .gt.txt or .txt file has its name";
  if (layout_ == Layout::classes) no_label = "it is in no class's folder";
  if (layout_ == Layout::pages) no_label = "no PAGE or ALTO file has text for it";
  if (layout_ == Layout::labels) no_label = printable(options_.labels) + " gives it no label";
  for (const std::string& file : images_without_label_) {
    const bool outside = !splits_.empty() && std::ranges::count(splits_, first_folder(file)) == 0;
    notes_.add("left out", "image", path_of(file),
               outside && layout_ != Layout::pages ? "it is in no split's folder" : no_label);
  }
  for (std::size_t i = 0; i < labels_without_image_.size(); ++i) {
    const std::string& name = labels_without_image_[i];
    notes_.add("left out", "label",
               layout_ == Layout::labels
                   ? fmt::format("{}: {}", listing.lines_without_image[i], name)
                   : path_of(name),
               "no image has its name");
  }
  for (const auto& [file, reason] : unused_xml_)
    notes_.add("left out", "file", path_of(file), reason);
  for (const Remark& doubt : listing.doubts) warn(doubt);
  print_notes();
  for (const Remark& remark : listing.bad_files) bad_file(remark);
  print_notes();
  for (const std::string& warning : listing.warnings) warn(warning);
}

void ConvertReport::bad_file(const Remark& remark) {
  if (options_.skip_bad) {
    notes_.add("left out", "file", path_of(remark.file), remark.reason);
  } else {
    terminal::print_note("error: " + describe(remark));
  }
  bad_files_.push_back(remark);
}

void ConvertReport::warn(const Remark& remark) {
  notes_.add("warning", "file", path_of(remark.file), remark.reason);
  warnings_.push_back(describe(remark));
}

void ConvertReport::warn(const std::string& warning) {
  terminal::print_note("warning: " + printable(warning));
  warnings_.push_back(warning);
}

void ConvertReport::wrote(const std::string& part, std::int64_t records, std::int64_t shards,
                          std::int64_t bytes) {
  std::filesystem::path folder = options_.output;
  if (!part.empty()) folder /= part;
  written_.push_back({folder.string(), records, shards, bytes});
}

void ConvertReport::print_summary() const {
  if (options_.json) {
    print_object();
  } else {
    print_words();
  }
}

void ConvertReport::print_words() const {
  const std::string splits =
      splits_.empty() ? ""
                      : fmt::format(", in the split{} {}", splits_.size() == 1 ? "" : "s",
                                    quoted_list(splits_));
  terminal::print_line(
      fmt::format("Found in {}: {}{}", printable(options_.input), description_, splits));
  for (const Written& part : written_) {
    terminal::print_line(fmt::format("Wrote {} to {} ({}, {})", counted(part.records, "record"),
                                     printable(part.folder), counted(part.shards, "shard"),
                                     as_size(part.bytes)));
  }
  if (!classes_.empty()) {
    const std::filesystem::path list = std::filesystem::path(options_.output) / class_list_name;
    terminal::print_line(fmt::format("Wrote {} to {}: {}",
                                     counted(std::ssize(classes_), "class name"),
                                     printable(list.string()), quoted_list(classes_)));
  }
  const auto left_out = [](std::int64_t count, std::string_view noun, std::string_view why) {
    if (count > 0) terminal::print_line(fmt::format("Left out {} {}", counted(count, noun), why));
  };
  const bool of_pages = layout_ == Layout::pages;
  const auto bad_lines = std::ranges::count_if(
      bad_files_, [&](const Remark& bad) { return of_pages && !pages::is_xml_name(bad.file); });
  left_out(std::ssize(bad_files_) - bad_lines, of_pages ? "page" : "image", "with a bad file");
  left_out(bad_lines, "line", "that cannot be cut out");
  left_out(lines_without_text_, "line", "without text");
  left_out(std::ssize(images_without_label_), "image", "without a label");
  left_out(std::ssize(labels_without_image_), "label", "without an image");
}

void ConvertReport::print_object() const {
  std::int64_t records = 0;
  Json outputs = Json::array();
  for (const Written& part : written_) {
    records += part.records;
    outputs.push_back({{"folder", part.folder},
                       {"records", part.records},
                       {"shards", part.shards},
                       {"bytes", part.bytes}});
  }
  const auto as_json = [](const std::vector<Remark>& remarks) {
    Json list = Json::array();
    for (const auto& [file, reason] : remarks) list.push_back({{"file", file}, {"reason", reason}});
    return list;
  };
  constexpr std::array layouts{"pairs", "classes", "images", "labels", "pages"};
  print_json({{"layout", layouts[static_cast<std::size_t>(layout_)]},
              {"records", records},
              {"splits", splits_},
              {"classes", classes_},
              {"outputs", outputs},
              {"skipped", as_json(bad_files_)},
              {"unused_xml", as_json(unused_xml_)},
              {"lines_without_text", lines_without_text_},
              {"images_without_label", images_without_label_},
              {"labels_without_image", labels_without_image_},
              {"warnings", warnings_}});
}

}  // namespace headrace::recordtool

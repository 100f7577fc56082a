#include "recordtool/convert/report.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "lib/text.hpp"
#include "recordtool/json.hpp"
#include "terminal/console.hpp"

namespace headrace::recordtool {

std::string ConvertReport::describe(const Remark& remark) const {
  const std::filesystem::path path = std::filesystem::path(options_.input) / remark.file;
  return fmt::format("{}: {}", printable(path.string()), remark.reason);
}

void ConvertReport::found(const Listing& listing) {
  layout_ = listing.layout;
  images_without_label_ = listing.images_without_label;
  labels_without_image_ = listing.labels_without_image;
  for (const std::string& file : images_without_label_) {
    terminal::print_note("left out: " + describe({file, "no .gt.txt or .txt file has its name"}));
  }
  for (const std::string& file : labels_without_image_) {
    terminal::print_note("left out: " + describe({file, "no image has its name"}));
  }
  for (const std::string& warning : listing.warnings) warn(warning);
}

void ConvertReport::bad_file(const Remark& remark) {
  terminal::print_note((options_.skip_bad ? "left out: " : "error: ") + describe(remark));
  bad_files_.push_back(remark);
}

void ConvertReport::warn(const Remark& remark) { warn(describe(remark)); }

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
  terminal::print_line(fmt::format("Found {} in {}", layout_, printable(options_.input)));
  for (const Written& part : written_) {
    terminal::print_line(fmt::format("Wrote {} to {} ({}, {})", counted(part.records, "record"),
                                     printable(part.folder), counted(part.shards, "shard"),
                                     as_size(part.bytes)));
  }
  const auto left_out = [](std::int64_t count, std::string_view noun, std::string_view why) {
    if (count > 0) terminal::print_line(fmt::format("Left out {} {}", counted(count, noun), why));
  };
  left_out(std::ssize(bad_files_), "image", "with a bad file");
  left_out(std::ssize(images_without_label_), "image", "without a transcription");
  left_out(std::ssize(labels_without_image_), "text file", "without an image");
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
  Json skipped = Json::array();
  for (const Remark& bad : bad_files_) {
    skipped.push_back({{"file", bad.file}, {"reason", bad.reason}});
  }
  print_json({{"records", records},
              {"outputs", outputs},
              {"skipped", skipped},
              {"images_without_label", images_without_label_},
              {"labels_without_image", labels_without_image_},
              {"warnings", warnings_}});
}

}  // namespace headrace::recordtool

#include "ocr/cli/page_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/replace_file.hpp>

#include "ocr/model/read_file.hpp"
#include "pages/document.hpp"
#include "png/writer.hpp"
#include "terminal/text.hpp"

namespace headrace::ocrtool {
namespace {

namespace fs = std::filesystem;

/// A word's confidence is the product of its characters'.
pages::Reading in_words(const ocr::Transcript& transcript) {
  pages::Reading reading{.confidence = transcript.confidence};
  bool is_in_word = false;
  for (const ocr::Character& character : transcript.characters) {
    const bool is_space = character.text == " " || character.text == "\t" || character.text == "\n";
    if (!is_space && !is_in_word) reading.words.push_back({.confidence = 1});
    is_in_word = !is_space;
    if (is_space) continue;
    reading.words.back().text += character.text;
    reading.words.back().confidence *= character.confidence;
  }
  return reading;
}

fs::path whole_path(const fs::path& path) { return (fs::current_path() / path).lexically_normal(); }

fs::path folder_above_both(const fs::path& first, const fs::path& second) {
  fs::path folder;
  const auto end = std::ranges::mismatch(first, second).in1;
  for (auto part = first.begin(); part != end; ++part) folder /= *part;
  return folder;
}

}  // namespace

PageJob::PageJob(const std::string& path, pages::ImageFinder& finder)
    : xml_(ocr::read_whole_file(path, pages::max_document_bytes)), page_(pages::parse_page(xml_)) {
  for (const pages::Line& line : page_.lines) names_.push_back(fmt::format("{}#{}", path, line.id));
  readings_.resize(names_.size());
  if (names_.empty()) return;
  const fs::path image = finder.find(path, page_.image);
  try {
    cutter_.emplace(page_, ocr::read_whole_file(image, pages::max_scan_bytes));
  } catch (const Error& error) {
    throw Error(fmt::format("its image {}: {}", image.native(), error.reason()));
  }
}

std::string PageJob::doubt() const {
  return cutter_ ? cutter_->doubt() : "it has no TextLine, and ocrtool does not find lines itself";
}

Dataset PageJob::lines() const {
  return range(std::ssize(names_)).map([this](Element& row) {
    const auto number = row[0].item<std::int64_t>();
    try {
      row.set("image", encode_png(cutter_->cut(page_.lines[number]), PngAim::quick));
    } catch (const Error& error) {
      throw DataError(error.reason());
    }
    row.erase("0");
    row.set("name", names_[number]);
    row.set("text", Tensor(DType::int32, {0}));
  });
}

void PageJob::set_reading(std::size_t line, const ocr::Transcript& transcript) {
  readings_.at(line) = in_words(transcript);
}

void PageJob::write(const fs::path& path) const {
  std::error_code reported_below;
  fs::create_directories(path.parent_path(), reported_below);
  replace_file(path, pages::with_readings(xml_, readings_));
}

std::map<std::string, fs::path> plan_copies(const std::vector<Source>& sources,
                                            const std::string& output, bool force) {
  std::optional<fs::path> top;
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::page) continue;
    const fs::path root = whole_path(source.root);
    top = folder_above_both(top.value_or(root), root);
  }
  if (!top) throw std::runtime_error("--output is for PAGE and ALTO files, and none is given.");

  std::map<std::string, fs::path> copies;
  for (const Source& source : sources) {
    if (source.kind != Source::Kind::page) continue;
    const fs::path copy = output / whole_path(source.text).lexically_relative(*top);
    copies[source.text] = copy;
    std::error_code absent;
    if (force || !fs::exists(copy, absent)) continue;
    throw std::runtime_error(fmt::format(
        "{}: the file exists. Choose another --output, or give --force to replace it and lose the "
        "text that it has.",
        printable(copy.native())));
  }
  return copies;
}

}  // namespace headrace::ocrtool

#pragma once

// What a layout of files gives to convert.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "recordtool/text/file_names.hpp"

namespace headrace::recordtool {

/// The makings of one record. Paths are relative to the input folder.
struct Sample {
  std::string image{};
  std::string transcription{};  ///< The file that has its text, if any does.
  std::string label{};          ///< Otherwise its text or its class's name, if it has one.
  std::int64_t class_number = -1;
  std::int64_t image_bytes = 0;

  // A line of a page has no file of its own, and its `image` is a name such as "page.xml#line1".
  std::string page_image{};
  std::int64_t offset_in_spool = -1;
};

/// A PAGE or ALTO file. Paths are relative to the input folder, though the image may be outside it.
struct PageFile {
  std::string file{};
  std::string image{};
};

/// Something to say about one of a sample's files.
struct Remark {
  std::string file{};  ///< Relative to the input folder.
  std::string reason{};
};

enum class Layout { pairs, classes, images, labels, pages };

struct Listing {
  Layout layout = Layout::pairs;
  std::string description{};          ///< Of the layout, for the summary.
  std::vector<std::string> splits{};  ///< Folders directly in the input, or none.
  std::vector<Sample> samples{};
  std::vector<PageFile> pages{};       ///< Whose lines become samples once they are cut.
  std::vector<std::string> classes{};  ///< Their names, by number.

  std::vector<std::string> images_without_label{};
  std::vector<std::string> labels_without_image{};
  std::vector<std::string> lines_without_image{};  ///< Where a label file has each of those.
  std::int64_t lines_without_text = 0;
  std::vector<Remark> bad_files{};
  std::vector<Remark> unused_xml{};
  std::vector<Remark> doubts{};  ///< About files that are used.
  std::vector<std::string> warnings{};

  /// Empty if there are no splits.
  std::string_view split_of(std::string_view path) const {
    return splits.empty() ? "" : first_folder(path);
  }
};

}  // namespace headrace::recordtool

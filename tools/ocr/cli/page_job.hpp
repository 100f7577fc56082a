#pragma once

// What `ocrtool predict` does with PAGE and ALTO files.

#include <filesystem>
#include <headrace/headrace.hpp>
#include <headrace/ocr.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ocr/cli/sources.hpp"
#include "pages/cutter.hpp"
#include "pages/image_finder.hpp"

namespace headrace::ocrtool {

/// One page, from its file to its copy with new text.
class PageJob {
 public:
  /// Reads the file and its image. Throws std::runtime_error.
  PageJob(const std::string& path, pages::ImageFinder& finder);

  /// As in "page.xml#line1".
  const std::vector<std::string>& names() const { return names_; }

  std::string doubt() const;

  /// As ocr::image_files() gives them. This must outlast the dataset.
  Dataset lines() const;

  void set_reading(std::size_t line, const ocr::Transcript& transcript);

  /// A line with no reading has no text there. Throws std::runtime_error.
  void write(const std::filesystem::path& path) const;

 private:
  std::string xml_;
  pages::Page page_;
  std::optional<pages::Cutter> cutter_;  // If there are lines.
  std::vector<std::string> names_;
  std::vector<pages::Reading> readings_;
};

/// Where in `output` each page's copy goes: at its path below the folder that holds all the
/// sources' roots. Throws if there is no page, or a file is in the way and `force` is off.
std::map<std::string, std::filesystem::path> plan_copies(const std::vector<Source>& sources,
                                                         const std::string& output, bool force);

}  // namespace headrace::ocrtool

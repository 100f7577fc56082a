#pragma once

#include <cstdint>
#include <headrace/record.hpp>
#include <optional>
#include <string>

#include "pages/page.hpp"
#include "recordtool/convert/sample.hpp"
#include "recordtool/convert/stored_image.hpp"
#include "recordtool/labels/format.hpp"

namespace headrace::recordtool {

struct ConvertOptions {
  std::string input{};
  std::string output{};
  std::optional<Layout> layout{};  ///< Without one or a label file, the files' names decide.
  std::string labels{};            ///< A label file's path, or empty.
  LabelFormat label_format{};
  std::optional<pages::Format> page_format{};  ///< Without one, both are read.
  std::optional<bool> labels_are_classes{};
  std::string classes{};                     ///< A class list's path, or empty.
  std::optional<bool> folders_are_splits{};  ///< Without it, their names decide.
  std::int64_t shards = 0;                   ///< 0 to go by the size of the images.
  Compression compression = Compression::none;
  ImageScaling scaling{};
  double valid_fraction = 0;
  std::uint64_t seed = 0;
  std::string encoding = "UTF-8";
  bool skip_bad = false;
  bool force = false;
  bool json = false;

  bool has_class_labels() const { return labels_are_classes.value_or(!classes.empty()); }
};

/// Prints its results, returns the exit status, and throws on failure.
int convert(const ConvertOptions& options);

}  // namespace headrace::recordtool

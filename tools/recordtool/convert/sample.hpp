#pragma once

// What a layout of files gives to convert.

#include <cstdint>
#include <string>
#include <vector>

namespace headrace::recordtool {

/// The makings of one record. Paths are relative to the input folder.
struct Sample {
  std::string image{};
  std::string transcription{};
  std::int64_t image_bytes = 0;
};

struct Listing {
  std::string layout{};  ///< In words, for the summary.
  std::vector<Sample> samples{};
  std::vector<std::string> images_without_label{};
  std::vector<std::string> labels_without_image{};
  std::vector<std::string> warnings{};
};

}  // namespace headrace::recordtool

#pragma once

// Reads a table, a list of `name label` lines, or one of the IAM database's lists.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "recordtool/labels/format.hpp"
#include "recordtool/labels/image_names.hpp"

namespace headrace::recordtool {

constexpr std::int64_t max_label_file_bytes = 1'000'000'000;

struct LabelFile {
  std::string kind{};  ///< In words, as in "a list of names and labels".

  /// For each image in order, its label in NFC, or nothing if it has none or is disputed.
  std::vector<std::string> labels{};

  struct Stray {
    std::int64_t line = 0;
    std::string name{};
  };
  std::vector<Stray> strays{};  ///< The entries that name no image.

  struct Dispute {
    std::size_t image = 0;
    std::string reason{};
  };
  std::vector<Dispute> disputes{};  ///< One for each image whose label is in doubt.

  std::vector<std::string> warnings{};
};

/// Opens no file. Throws Error if the bytes are not text in that encoding, name no image, or can be
/// read in two ways that both fit the images.
LabelFile parse_label_file(std::string_view bytes, const ImageNames& images,
                           const LabelFormat& format = {}, const std::string& encoding = "UTF-8");

}  // namespace headrace::recordtool

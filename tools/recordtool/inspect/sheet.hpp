#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/image/image.hpp"

namespace headrace::recordtool {

constexpr std::int64_t max_sheet_entries = 256;

struct SheetEntry {
  std::string image{};  ///< A PNG or JPEG file, or empty.
  image::Size size{};   ///< Of that, once upright.
  std::string label{};
  std::string name{};
};

/// A PNG file that shows each image in the corner of the batch's padded shape, above its label.
/// Throws if no entry has an image, or no font is installed.
std::string draw_sheet(std::span<const SheetEntry> entries);

}  // namespace headrace::recordtool

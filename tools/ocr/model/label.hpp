#pragma once

#include <cstdint>
#include <iterator>

namespace headrace::ocr {

/// The fewest frames in which CTC can spell a label: one for each symbol, and one for the blank
/// that must part equal neighbours.
template <typename Label>
std::int64_t frames_needed(const Label& label) {
  std::int64_t frames = std::ssize(label);
  for (std::size_t i = 1; i < std::size(label); ++i) frames += label[i] == label[i - 1] ? 1 : 0;
  return frames;
}

}  // namespace headrace::ocr

#pragma once

#include <cstdint>
#include <span>

#include "lib/image/image.hpp"
#include "sheet/entry.hpp"

namespace headrace::sheet {

/// Where things go, in pixels. Lines of text and strips of frames come out one under another, and
/// photographs side by side.
struct Grid {
  static constexpr std::int64_t margin = 20;
  static constexpr std::int64_t gap = 14;  ///< Between entries.
  static constexpr std::int64_t caption_line = 20;

  /// Throws Error if no entry has a picture.
  explicit Grid(std::span<const Entry> entries);

  image::Size scaled(const image::Size& size) const;

  /// The room for one picture.
  image::Box slot_of(std::int64_t entry, std::int64_t picture = 0) const;

  image::Size padded;      ///< The batch's own shape.
  std::int64_t slots = 0;  ///< For each entry.
  double scale = 1;
  image::Size slot;  ///< The padded shape as it is drawn.
  image::Size cell;  ///< An entry's slots, with its captions.
  bool note_beside_label = false;
  std::int64_t columns = 1;
  image::Size whole;
};

}  // namespace headrace::sheet

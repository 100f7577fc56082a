#include "sheet/grid.hpp"

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>

namespace headrace::sheet {
namespace {

constexpr std::int64_t title_height = 40;
constexpr std::int64_t slot_gap = 5;
constexpr std::int64_t widest_row = largest_strip.width;
constexpr std::int64_t narrowest_row = 560;  // The title fits.
constexpr std::int64_t narrowest_cell = 136;
constexpr std::int64_t tallest_plain_image = 240;

double ratio(std::int64_t a, std::int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

// Small images are enlarged by a whole number. Boxes need more room, for their labels.
double scale_for(const image::Size& padded, std::int64_t slots, bool has_boxes) {
  const std::int64_t least = has_boxes ? largest_strip.height : narrowest_cell;
  const std::int64_t tallest = has_boxes ? largest_strip.height : tallest_plain_image;
  const std::int64_t widest = std::max<std::int64_t>((widest_row + slot_gap) / slots - slot_gap, 1);
  const double enlarged = std::floor(ratio(least, std::max(padded.height, padded.width)));
  return std::min(
      {std::max(enlarged, 1.0), ratio(widest, padded.width), ratio(tallest, padded.height)});
}

}  // namespace

Grid::Grid(std::span<const Entry> entries) {
  bool has_boxes = false;
  for (const Entry& entry : entries) {
    slots = std::max(slots, std::ssize(entry.pictures));
    has_boxes = has_boxes || !entry.boxes.empty();
    for (const Picture& picture : entry.pictures) {
      padded = {std::max(padded.height, picture.size.height),
                std::max(padded.width, picture.size.width)};
    }
  }
  if (slots == 0) throw Error("there is no sheet to draw: no record of the batch has an image.");
  scale = scale_for(padded, slots, has_boxes);
  slot = scaled(padded);
  cell.width = std::max(slots * (slot.width + slot_gap) - slot_gap, narrowest_cell);
  note_beside_label = cell.width >= narrowest_row;
  cell.height = slot.height + caption_line * (note_beside_label ? 1 : 2);
  columns =
      std::clamp<std::int64_t>((widest_row + gap) / (cell.width + gap), 1, std::ssize(entries));
  const std::int64_t rows = (std::ssize(entries) + columns - 1) / columns;
  columns = (std::ssize(entries) + rows - 1) / rows;  // So that the last row is no stub.
  whole = {2 * margin + title_height + rows * (cell.height + gap) - gap,
           2 * margin + std::max(columns * (cell.width + gap) - gap, narrowest_row)};
}

image::Size Grid::scaled(const image::Size& size) const {
  const auto side = [&](std::int64_t length) {
    return std::max<std::int64_t>(std::llround(static_cast<double>(length) * scale), 1);
  };
  return {side(size.height), side(size.width)};
}

image::Box Grid::slot_of(std::int64_t entry, std::int64_t picture) const {
  return {margin + title_height + entry / columns * (cell.height + gap),
          margin + entry % columns * (cell.width + gap) + picture * (slot.width + slot_gap), slot};
}

}  // namespace headrace::sheet

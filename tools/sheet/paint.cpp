#include "sheet/paint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/base/text.hpp"
#include "lib/image/resize.hpp"
#include "png/writer.hpp"
#include "sheet/canvas.hpp"
#include "sheet/grid.hpp"
#include "sheet/typesetter.hpp"

namespace headrace::sheet {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour dark_ink{24, 28, 36};
constexpr Colour pale_ink{108, 116, 128};
constexpr Colour label_ink{16, 72, 160};  // Blue, so that nobody takes a label for a scan.
constexpr Colour fault_ink{200, 16, 16};
constexpr Colour frame_colour{168, 174, 184};
constexpr Colour padding_ground{255, 240, 220};
constexpr Colour padding_lines{244, 184, 120};

// All in pixels.
constexpr int label_size = 16;
constexpr int note_size = 12;
constexpr std::int64_t tag_height = 15;

/// The values that stand for black and white in pictures of floats. They are the same for the whole
/// batch, so that a dark image stays dark.
struct Levels {
  float black = 0;
  float white = 1;
};

Levels levels_of(std::span<const Entry> entries) {
  Levels levels;
  for (const Entry& entry : entries) {
    for (const Picture& picture : entry.pictures) {
      if (picture.pixels.dtype() != DType::float32) continue;
      const auto [lowest, highest] = std::ranges::minmax(picture.pixels.values<float>());
      levels = {std::min(levels.black, lowest), std::max(levels.white, highest)};
    }
  }
  return levels;
}

Tensor as_bytes(const Tensor& pixels, const Levels& levels) {
  if (pixels.dtype() == DType::uint8) return pixels;
  Tensor bytes(DType::uint8, pixels.shape());
  const double gain = 255 / (double{levels.white} - levels.black);
  std::ranges::transform(pixels.values<float>(), bytes.values<std::uint8_t>().begin(),
                         [&](double value) { return std::lround((value - levels.black) * gain); });
  return bytes;
}

image::Box place_of(const LabelledBox& box, const image::Box& picture) {
  const auto at = [](float fraction, std::int64_t length) {
    return std::llround(fraction * static_cast<float>(length));
  };
  const auto [height, width] = picture.size;
  const std::int64_t top = std::min<std::int64_t>(at(box.top, height), height - 1);
  const std::int64_t left = std::min<std::int64_t>(at(box.left, width), width - 1);
  return {picture.top + top,
          picture.left + left,
          {std::max<std::int64_t>(at(box.bottom, height) - top, 1),
           std::max<std::int64_t>(at(box.right, width) - left, 1)}};
}

std::string describe_pictures(const Entry& entry) {
  if (entry.pictures.empty()) return "no image";
  const Picture& first = entry.pictures[0];
  const std::string size = fmt::format("{} × {}", first.size.height, first.size.width);
  if (first.frame_count == 1) return size;
  return fmt::format("{} of {}", counted(first.frame_count, "frame"), size);
}

class Painter {
 public:
  explicit Painter(std::span<const Entry> entries)
      : entries_(entries),
        grid_(entries),
        levels_(levels_of(entries)),
        text_(entries),
        canvas_(grid_.whole, paper) {}

  std::string paint() {
    paint_title();
    for (std::int64_t i = 0; i < std::ssize(entries_); ++i) {
      const Entry& entry = entries_[i];
      for (std::int64_t slot = 0; slot < grid_.slots; ++slot) {
        paint_padding(grid_.slot_of(i, slot));
        if (slot >= std::ssize(entry.pictures)) continue;
        paint_picture(entry.pictures[slot], entry.boxes, grid_.slot_of(i, slot));
      }
      paint_captions(entry, grid_.slot_of(i));
    }
    return encode_png(canvas_.pixels());
  }

 private:
  void paint_padding(const image::Box& box) {
    canvas_.fill({box.top - 1, box.left - 1, {box.size.height + 2, box.size.width + 2}},
                 frame_colour);
    canvas_.hatch(box, padding_ground, padding_lines);
  }

  // What a batch of the entries would waste, counting the frames that are not drawn too.
  double share_of_padding() const {
    double filled = 0;
    double most_frames = 0;
    for (const Entry& entry : entries_) {
      if (entry.pictures.empty()) continue;
      const Picture& first = entry.pictures[0];
      const auto frames = static_cast<double>(first.frame_count);
      filled += frames * static_cast<double>(first.size.height * first.size.width);
      most_frames = std::max(most_frames, frames);
    }
    const std::int64_t pixels = grid_.padded.height * grid_.padded.width * std::ssize(entries_);
    return 1 - filled / (most_frames * static_cast<double>(pixels));
  }

  void paint_title() {
    const auto [height, width] = grid_.padded;
    std::string title = fmt::format("{}, padded to {} × {}",
                                    counted(std::ssize(entries_), "record"), height, width);
    if (grid_.scale != 1) title += fmt::format(", drawn at {:.0f}%", 100 * grid_.scale);
    const std::int64_t baseline = Grid::margin + label_size;
    canvas_.write(text_.set(title, label_size), baseline, Grid::margin, dark_ink);
    if (levels_.black != 0 || levels_.white != 1) {
      const std::string levels =
          fmt::format("Black is {:.3g}, and white {:.3g}", levels_.black, levels_.white);
      canvas_.write(text_.set(levels, note_size), baseline + label_size, Grid::margin, pale_ink);
    }

    const typeset::Bitmap key =
        text_.set(fmt::format("{:.0f}% padding", 100 * share_of_padding()), label_size);
    const std::int64_t left = grid_.whole.width - Grid::margin - key.width;
    canvas_.write(key, baseline, left, dark_ink);
    paint_padding({baseline - 13, left - 32, {14, 24}});
  }

  void paint_picture(const Picture& picture, std::span<const LabelledBox> boxes,
                     const image::Box& slot) {
    const image::Box place{slot.top, slot.left, grid_.scaled(picture.size)};
    const Tensor pixels = as_bytes(picture.pixels, levels_);
    Tensor shrunk;
    if (grid_.scale < 1) {
      image::resize(pixels, {.size = image::size_of_image(pixels.shape())}, place.size, true,
                    shrunk);
    }
    canvas_.paste(grid_.scale < 1 ? shrunk : pixels, place);
    if (picture.regions.size() > 0) canvas_.tint(picture.regions, place);
    for (const LabelledBox& box : boxes) {
      canvas_.outline(place_of(box, place), 2, colour_of(box.number));
    }
    for (const LabelledBox& box : boxes) {
      const image::Box corner = place_of(box, place);
      paint_tag(box.label, corner.top - tag_height, corner.left, place, colour_of(box.number));
    }
    if (picture.frame_count > 1) {
      paint_tag(std::to_string(picture.frame), place.top + place.size.height, place.left, place,
                paper);
    }
  }

  // As near to `top` and `left` as it can be within the picture.
  void paint_tag(const std::string& words, std::int64_t top, std::int64_t left,
                 const image::Box& picture, const Colour& ground) {
    if (words.empty() || picture.size.height < tag_height) return;
    const typeset::Bitmap line = text_.set(words, note_size, picture.size.width - 4);
    const std::int64_t width = line.width + 4;
    top = std::clamp(top, picture.top, picture.top + picture.size.height - tag_height);
    left = std::max(std::min(left, picture.left + picture.size.width - width), picture.left);
    canvas_.fill({top, left, {tag_height, width}}, ground);
    canvas_.write(line, top + note_size, left + 2, dark_ink);
  }

  void paint_captions(const Entry& entry, const image::Box& slot) {
    const std::int64_t width = grid_.cell.width;
    const std::int64_t baseline = slot.top + slot.size.height + Grid::caption_line - 1;
    const std::string note = fmt::format(
        "{}   {}", entry.fault.empty() ? describe_pictures(entry) : entry.fault, entry.name);
    const Colour& note_ink = entry.fault.empty() ? pale_ink : fault_ink;
    const typeset::Bitmap label = text_.set(entry.label, label_size, width);
    canvas_.write(label, baseline, slot.left, label_ink);
    if (!grid_.note_beside_label) {
      const std::int64_t drop = entry.label.empty() ? 0 : Grid::caption_line - 3;
      canvas_.write(text_.set(note, note_size, width), baseline + drop, slot.left, note_ink);
    } else if (const std::int64_t room = width - label.width - Grid::gap; room > Grid::gap) {
      const typeset::Bitmap beside = text_.set(note, note_size, room);
      canvas_.write(beside, baseline, slot.left + width - beside.width, note_ink);
    }
  }

  std::span<const Entry> entries_;
  Grid grid_;
  Levels levels_;
  Typesetter text_;
  Canvas canvas_;
};

}  // namespace

std::string paint(std::span<const Entry> entries) { return Painter(entries).paint(); }

}  // namespace headrace::sheet

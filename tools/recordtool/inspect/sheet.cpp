#include "recordtool/inspect/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <headrace/error.hpp>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "png/writer.hpp"
#include "recordtool/inspect/canvas.hpp"
#include "typeset/font.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr Colour paper{255, 255, 255};
constexpr Colour dark_ink{24, 28, 36};
constexpr Colour pale_ink{108, 116, 128};
constexpr Colour label_ink{16, 72, 160};  // Blue, so that nobody takes a label for a scan.
constexpr Colour frame_colour{168, 174, 184};
constexpr Colour padding_ground{255, 240, 220};
constexpr Colour padding_lines{244, 184, 120};

// All in pixels.
constexpr std::int64_t sheet_margin = 20;
constexpr std::int64_t title_height = 40;
constexpr std::int64_t cell_gap = 14;
constexpr std::int64_t widest_row = 1200;
constexpr std::int64_t narrowest_row = 560;  // The title fits.
constexpr std::int64_t tallest_image = 240;
constexpr std::int64_t narrowest_cell = 136;
constexpr std::int64_t caption_line = 20;
constexpr int label_size = 16;
constexpr int note_size = 12;

// Sets users' text as one line, in which nothing is hidden.
class Typesetter {
 public:
  explicit Typesetter(std::span<const SheetEntry> entries)
      : font_(typeset::system_font("sans", characters_in(entries))) {}

  typeset::Bitmap set(std::string_view text, int size, std::int64_t room = widest_row) {
    std::u32string letters;
    for (const char32_t letter : visible(text)) {
      letters += font_.has(letter) ? std::u32string(1, letter) : escaped(letter);
    }
    typeset::Bitmap line = font_.render(letters, {.size = size});
    while (line.width > room && !letters.empty()) {
      letters.resize(letters.size() * std::max<std::int64_t>(room, 0) / line.width);
      line = font_.render(letters + U"…", {.size = size});
    }
    return line;
  }

 private:
  static std::u32string visible(std::string_view text) {
    constexpr std::size_t more_than_fits = 2000;
    return from_utf8(printable(text.substr(0, more_than_fits))).value();
  }

  static std::u32string escaped(char32_t letter) {
    return from_utf8(fmt::format("\\u{{{:x}}}", static_cast<std::uint32_t>(letter))).value();
  }

  static std::u32string characters_in(std::span<const SheetEntry> entries) {
    std::u32string characters = U"Aa1×…";
    for (const SheetEntry& entry : entries) characters += visible(entry.label);
    return characters;
  }

  typeset::Font font_;
};

// Where things go. Lines of text come out one under another, and photographs side by side.
struct SheetLayout {
  explicit SheetLayout(std::span<const SheetEntry> entries) {
    for (const SheetEntry& entry : entries) {
      padded = {std::max(padded.height, entry.size.height),
                std::max(padded.width, entry.size.width)};
    }
    if (padded.height == 0) {
      throw Error(
          "there is no sheet to draw: no record of the first batch has a PNG or JPEG image.");
    }
    const auto ratio = [](std::int64_t a, std::int64_t b) {
      return static_cast<double>(a) / static_cast<double>(b);
    };
    const double enlarged =
        std::floor(ratio(narrowest_cell, std::max(padded.height, padded.width)));
    scale = std::min({std::max(enlarged, 1.0), ratio(widest_row, padded.width),
                      ratio(tallest_image, padded.height)});
    slot = scaled(padded);
    cell.width = std::max(slot.width, narrowest_cell);
    note_beside_label = cell.width >= narrowest_row;
    cell.height = slot.height + caption_line * (note_beside_label ? 1 : 2);
    columns = std::min((widest_row + cell_gap) / (cell.width + cell_gap), std::ssize(entries));
    const std::int64_t rows = (std::ssize(entries) + columns - 1) / columns;
    columns = (std::ssize(entries) + rows - 1) / rows;  // So that the last row is no stub.
    whole = {
        2 * sheet_margin + title_height + rows * (cell.height + cell_gap) - cell_gap,
        2 * sheet_margin + std::max(columns * (cell.width + cell_gap) - cell_gap, narrowest_row)};
  }

  image::Size scaled(const image::Size& size) const {
    const auto side = [&](std::int64_t length) {
      return std::max<std::int64_t>(std::llround(static_cast<double>(length) * scale), 1);
    };
    return {side(size.height), side(size.width)};
  }

  image::Box slot_of(std::int64_t entry) const {
    return {sheet_margin + title_height + entry / columns * (cell.height + cell_gap),
            sheet_margin + entry % columns * (cell.width + cell_gap), slot};
  }

  image::Size padded;  // The batch's own shape.
  double scale = 1;
  image::Size slot;  // The padded shape as it is drawn.
  image::Size cell;  // That with its captions.
  bool note_beside_label = false;
  std::int64_t columns = 1;
  image::Size whole;
};

class SheetPainter {
 public:
  explicit SheetPainter(std::span<const SheetEntry> entries)
      : entries_(entries), layout_(entries), text_(entries), canvas_(layout_.whole, paper) {}

  std::string paint() {
    paint_title();
    for (std::int64_t i = 0; i < std::ssize(entries_); ++i) {
      paint_image(entries_[i], layout_.slot_of(i));
      paint_captions(entries_[i], layout_.slot_of(i));
    }
    return encode_png(canvas_.pixels());
  }

 private:
  void paint_padding(const image::Box& box) {
    canvas_.fill({box.top - 1, box.left - 1, {box.size.height + 2, box.size.width + 2}},
                 frame_colour);
    canvas_.hatch(box, padding_ground, padding_lines);
  }

  void paint_title() {
    const auto [height, width] = layout_.padded;
    std::int64_t filled = 0;
    for (const SheetEntry& entry : entries_) filled += entry.size.height * entry.size.width;
    const double room = static_cast<double>(height * width) * static_cast<double>(entries_.size());
    std::string title = fmt::format("{}, padded to {} × {}",
                                    counted(std::ssize(entries_), "record"), height, width);
    if (layout_.scale != 1) title += fmt::format(", drawn at {:.0f}%", 100 * layout_.scale);
    const std::int64_t baseline = sheet_margin + label_size;
    canvas_.write(text_.set(title, label_size), baseline, sheet_margin, dark_ink);

    const double padding = 1 - static_cast<double>(filled) / room;
    const typeset::Bitmap key =
        text_.set(fmt::format("{:.0f}% padding", 100 * padding), label_size);
    const std::int64_t left = layout_.whole.width - sheet_margin - key.width;
    canvas_.write(key, baseline, left, dark_ink);
    paint_padding({baseline - 13, left - 32, {14, 24}});
  }

  void paint_image(const SheetEntry& entry, const image::Box& slot) {
    paint_padding(slot);
    if (entry.image.empty()) return;
    const image::Box box{slot.top, slot.left, layout_.scaled(entry.size)};
    Tensor pixels;
    image::decode(entry.image, {.channels = 3}, pixels);
    Tensor shrunk;
    if (layout_.scale < 1) image::resize(pixels, {.size = entry.size}, box.size, true, shrunk);
    canvas_.paste(layout_.scale < 1 ? shrunk : pixels, box);
  }

  void paint_captions(const SheetEntry& entry, const image::Box& slot) {
    const std::int64_t width = layout_.cell.width;
    const std::int64_t baseline = slot.top + slot.size.height + caption_line - 1;
    const std::string size = entry.image.empty()
                                 ? "no image"
                                 : fmt::format("{} × {}", entry.size.height, entry.size.width);
    const std::string note = fmt::format("{}   {}", size, entry.name);
    const typeset::Bitmap label = text_.set(entry.label, label_size, width);
    canvas_.write(label, baseline, slot.left, label_ink);
    if (!layout_.note_beside_label) {
      const std::int64_t drop = entry.label.empty() ? 0 : caption_line - 3;
      canvas_.write(text_.set(note, note_size, width), baseline + drop, slot.left, pale_ink);
    } else if (const std::int64_t room = width - label.width - cell_gap; room > cell_gap) {
      const typeset::Bitmap beside = text_.set(note, note_size, room);
      canvas_.write(beside, baseline, slot.left + width - beside.width, pale_ink);
    }
  }

  std::span<const SheetEntry> entries_;
  SheetLayout layout_;
  Typesetter text_;
  Canvas canvas_;
};

}  // namespace

std::string draw_sheet(std::span<const SheetEntry> entries) {
  return SheetPainter(entries).paint();
}

}  // namespace headrace::recordtool

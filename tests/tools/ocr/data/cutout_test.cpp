#include "ocr/data/cutout.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

#include "ocr/data/lines.hpp"
#include "ocr/data/mask.hpp"
#include "ocr/data/neighbours.hpp"
#include "ocr/decode/reading.hpp"
#include "png/writer.hpp"

namespace headrace::ocr {
namespace {

constexpr int line_width = 600;
constexpr int line_height = 40;

/// A grey image to draw on.
struct Sketch {
  Sketch(int columns, int rows, std::uint8_t level) : pixels(DType::uint8, {rows, columns, 1}) {
    std::ranges::fill(pixels.values<std::uint8_t>(), level);
  }

  int width() const { return static_cast<int>(pixels.shape()[1]); }
  int height() const { return static_cast<int>(pixels.shape()[0]); }

  /// Whatever lies outside is left out.
  Sketch& box(int left, int top, int columns, int rows, std::uint8_t level) {
    const auto values = pixels.values<std::uint8_t>();
    for (int y = std::max(top, 0); y < std::min(top + rows, height()); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + columns, width()); ++x) {
        values[y * width() + x] = level;
      }
    }
    return *this;
  }

  /// Strokes as of letters, some with ascenders or descenders, each `fall` lower than the last.
  Sketch& write(int left, int top, std::uint8_t ink, double fall = 0) {
    for (int letter = 0; letter < line_width / 15; ++letter) {
      const int above = letter % 4 == 1 ? 0 : 10;
      const int below = letter % 7 == 3 ? line_height : 30;
      box(left + 4 + 15 * letter, top + above + static_cast<int>(fall * letter), 6, below - above,
          ink);
    }
    return *this;
  }

  Tensor pixels;
};

Tensor unmasked(const Sketch& sketch) {
  Cutout image(sketch.pixels);
  remove_mask(image);
  return std::move(image).pixels();
}

/// No pixels if it is not one line.
Tensor isolated(const Sketch& sketch) {
  Cutout image(sketch.pixels);
  return isolate_line(image) ? std::move(image).pixels() : Tensor();
}

std::int64_t black_pixels(const Tensor& image) {
  return std::ranges::count(image.values<std::uint8_t>(), 0);
}

struct Levels {
  std::uint8_t paper;
  std::uint8_t ink;
  std::uint8_t mask;
};

TEST_CASE("A margin goes, whichever level it has, and the letters that touch it stay") {
  for (const auto [paper, ink, mask] : std::vector<Levels>{{185, 45, 255},
                                                           {185, 45, 0},
                                                           {255, 0, 0},
                                                           {255, 0, 128},
                                                           {0, 255, 255},
                                                           {30, 200, 255}}) {
    const Sketch bare = Sketch(line_width, line_height, paper).write(0, 0, ink);
    CHECK(unmasked(bare) == bare.pixels);
    for (const auto& [x, y] : {std::pair(0, 4), {20, 20}, {300, 100}}) {
      Sketch framed(line_width + 2 * x, line_height + 2 * y, mask);
      framed.box(x, y, line_width, line_height, paper).write(x, y, ink);
      CHECK(unmasked(framed) == bare.pixels);
    }
  }
}

TEST_CASE("A polygon's mask becomes paper") {
  for (const auto [paper, ink, mask] :
       std::vector<Levels>{{185, 45, 255}, {185, 45, 0}, {255, 0, 0}}) {
    const Sketch bare = Sketch(line_width, 70, paper).write(0, 15, ink);
    Sketch masked = bare;
    for (int x = 0; x < line_width; ++x) {
      const int depth = std::min(std::abs(x % 200 - 100) / 5, 14);
      masked.box(x, 0, 1, depth, mask).box(x, 70 - depth, 1, depth, mask);
    }
    CHECK(unmasked(masked) == bare.pixels);
  }
}

TEST_CASE("A black mask that hugs black letters leaves their ascenders") {
  // Each ascender borders the mask on its left, and has paper up to its top on its right.
  const Sketch bare = Sketch(line_width, line_height, 255).write(0, 0, 0);
  Sketch masked = bare;
  for (int descender = 49; descender < line_width + 105; descender += 105) {
    masked.box(descender - 90, 31, 90, 9, 0);
  }
  for (int ascender = 19; ascender < line_width + 60; ascender += 60) {
    masked.box(ascender - 42, 0, 42, 9, 0);
  }
  const Cutout result(unmasked(masked));
  REQUIRE(result.width() == line_width);
  for (int ascender = 79; ascender < line_width; ascender += 60) {
    CHECK(result.row(2)[ascender + 3] == 0);
    CHECK(result.row(2)[ascender - 20] == 255);
  }
}

TEST_CASE("Paper, a headline and a lone stroke are no mask") {
  for (const auto& [paper, ink] : {std::pair<std::uint8_t, std::uint8_t>(255, 0), {0, 255}}) {
    Sketch headline = Sketch(line_width, 30, paper).write(0, -10, ink);
    for (int word = 0; word < 4; ++word) headline.box(160 * word, 0, 145, 4, ink);
    Sketch capitals(line_width, 46, paper);  // As in III, with serifs that nearly touch.
    for (int x = 0; x < line_width; x += 20) {
      capitals.box(x, 3, 19, 3, ink).box(x + 6, 3, 7, 40, ink).box(x, 40, 19, 3, ink);
    }
    Sketch arches(line_width, 44, paper);  // As in "pnnl", with such serifs.
    for (int x = 0; x < line_width; x += 24) {
      arches.box(x, 8, 23, 3, ink).box(x + 2, 8, 6, 28, ink).box(x + 15, 8, 6, 28, ink);
      arches.box(x, 33, 9, 3, ink).box(x + 14, 33, 9, 3, ink);
    }
    arches.box(2, 8, 6, 36, ink).box(line_width - 9, 0, 6, 36, ink);
    Sketch bold(line_width, 44, paper);  // As in a heavy word whose letters all but touch.
    for (int x = 0; x < line_width; x += 24) {
      bold.box(x, 8, 23, 28, ink).box(x + 8, 14, 7, 16, paper);
    }
    bold.box(0, 8, 8, 36, ink).box(line_width - 9, 0, 8, 36, ink);
    for (const Sketch& sketch :
         {Sketch(line_width + 20, 60, paper).write(10, 10, ink), headline, capitals, arches, bold,
          Sketch(20, 50, paper).box(5, 5, 10, 40, ink),
          Sketch(90, 20, paper).box(5, 5, 80, 10, ink), Sketch(1, 1, paper)}) {
      CHECK(unmasked(sketch) == sketch.pixels);
    }
  }
}

TEST_CASE("Slivers of other lines go, even where lines are skewed and overlap") {
  const std::int64_t own = black_pixels(Sketch(line_width, line_height, 255).write(0, 0, 0).pixels);
  for (const double fall : {0.0, 0.3}) {
    for (const int pitch : {38, 48}) {
      Sketch loose(line_width, 100, 255);
      loose.write(7, 24 - pitch, 0, fall).write(0, 24, 0, fall).write(-7, 24 + pitch, 0, fall);
      const Tensor line = isolated(loose);
      CHECK(line.shape()[0] < 64);
      CHECK(black_pixels(line) == doctest::Approx(own).epsilon(0.03));
    }
  }
}

TEST_CASE("A clean line stays as it is, with its accents, unless it is lost in its margins") {
  Sketch accented = Sketch(line_width, 50, 255).write(0, 10, 0);
  for (int x = 4; x < line_width; x += 30) accented.box(x, 2, 6, 5, 0);
  Sketch bars(line_width, line_height, 255);  // As in EEE.
  for (int x = 0; x < line_width; x += 30) {
    bars.box(x, 0, 3, line_height, 0);
    for (const int y : {0, 17, 34}) bars.box(x, y, 24, 6, 0);
  }
  for (const Sketch& sketch :
       {accented, bars, Sketch(line_width, 70, 255).write(0, 20, 0), Sketch(9, 9, 0)}) {
    CHECK(isolated(sketch) == sketch.pixels);
  }
  Sketch stacked(200, 50, 255);  // As in a word of Korean.
  for (int x = 0; x < 200; x += 25) stacked.box(x, 4, 12, 16, 0).box(x, 30, 12, 16, 0);
  CHECK(isolated(stacked) == stacked.pixels);
  CHECK(isolated(Sketch(line_width, 400, 255).write(0, 90, 0)).shape()[0] < 50);
}

TEST_CASE("Paragraphs and pages are not lines, even in columns that do not line up") {
  for (const int lines : {2, 3, 4, 30}) {
    Sketch page(line_width, 50 * lines + 10, 255);
    for (int line = 0; line < lines; ++line) page.write(0, 10 + 50 * line, 0);
    CHECK(isolated(page).size() == 0);
  }
  Sketch columns(2 * line_width, 800, 255);
  for (int y = 0; y < 800; y += 42) columns.write(0, y, 0).write(line_width, y + 21, 0);
  CHECK(isolated(columns).size() == 0);
}

Element framed_line(const Tensor& image) {
  const Element line{
      {"name", "x"}, {"text", Tensor(DType::int32, {0})}, {"image", encode_png(image)}};
  Element result;
  refusing_pages(framed(from_tensors(line), {})).iterate({.threads = 1}).next(result);
  return result;
}

TEST_CASE("Letters on a transparent ground give the same frames, whether light or dark") {
  const Sketch letters = Sketch(line_width, line_height, 0).write(0, 0, 255);
  const Element expected = framed_line(Sketch(line_width, line_height, 255).write(0, 0, 0).pixels);
  for (const std::uint8_t ink : {0, 255}) {
    Tensor image(DType::uint8, {line_height, line_width, 4});
    const std::span values = image.values<std::uint8_t>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = i % 4 == 3 ? letters.pixels.values<std::uint8_t>()[i / 4] : ink;
    }
    CHECK(framed_line(image)["frames"] == expected["frames"]);
  }
}

TEST_CASE("A transparent margin changes no frame, and positions are still in the whole image") {
  const Sketch bare = Sketch(line_width, line_height, 185).write(0, 0, 45);
  constexpr int margin = 25;
  constexpr int width = line_width + 2 * margin;
  Tensor clear(DType::uint8, {line_height + 2 * margin, width, 2});
  for (int i = 0; i < line_width * line_height; ++i) {
    const int place = 2 * ((i / line_width + margin) * width + i % line_width + margin);
    clear.values<std::uint8_t>()[place] = bare.pixels.values<std::uint8_t>()[i];
    clear.values<std::uint8_t>()[place + 1] = 255;
  }
  const Element expected = framed_line(bare.pixels);
  const Element found = framed_line(clear);
  CHECK(found["frames"] == expected["frames"]);
  CHECK(ruler_of(found).start == doctest::Approx(ruler_of(expected).start + margin));
  CHECK(ruler_of(found).step == doctest::Approx(ruler_of(expected).step));
  CHECK(ruler_of(found).width == width);

  CHECK_THROWS_WITH(
      framed_line(Sketch(line_width, 110, 255).write(0, 10, 0).write(0, 60, 0).pixels),
      doctest::Contains("several lines of text"));
}

}  // namespace
}  // namespace headrace::ocr

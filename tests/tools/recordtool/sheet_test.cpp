#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <headrace/headrace.hpp>

#include "lib/image/codec.hpp"
#include "png/writer.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

class SheetWorkspace : public Workspace {
 public:
  Tensor sheet_of(const std::vector<Example>& records, const std::string& flags = "") const {
    RecordWriter writer(*this / "a", {.overwrite = true});
    for (const Example& record : records) writer.write(record);
    writer.close();
    output("inspect a --sheet sheet.png " + flags);
    Tensor pixels;
    image::decode(read_file(*this / "sheet.png"), {}, pixels);
    return pixels;
  }
};

std::string black_png(int height, int width) {
  return encode_png(Tensor(DType::uint8, {height, width, 1}));
}

template <class Test>
int pixels_where(const Tensor& sheet, Test test) {
  const auto values = sheet.values<std::uint8_t>();
  int count = 0;
  for (std::size_t i = 0; i < values.size(); i += 3)
    count += test(values[i], values[i + 2]) ? 1 : 0;
  return count;
}

// The first box's colour, and its tint on black.
bool is_first_colour(int red, int blue) { return red == 255 && blue == 80; }
bool is_first_tint(int red, int blue) { return red == 102 && blue == 32; }

// In an image of 200 by 200.
Tensor square_mask(std::int64_t start, std::int64_t side, std::uint8_t value) {
  Tensor mask(DType::uint8, {200, 200, 1});
  for (std::int64_t y = start; y < start + side; ++y) {
    std::fill_n(mask.values<std::uint8_t>().begin() + y * 200 + start, side, value);
  }
  return mask;
}

Example with_box_sides(Example record, const std::vector<float>& starts,
                       const std::vector<float>& ends) {
  const std::string box = "image/object/bbox/";
  record.set(box + "ymin", Tensor(starts)).set(box + "xmin", Tensor(starts));
  return record.set(box + "ymax", Tensor(ends)).set(box + "xmax", Tensor(ends));
}

}  // namespace

TEST_CASE_FIXTURE(SheetWorkspace,
                  "a sheet shows the first batch's pixels, and its padding in colour") {
  const Example wide = Example().set("x", black_png(10, 200));
  const Example narrow = Example().set("x", black_png(8, 50));
  const auto is_black = [](int red, int blue) { return red + blue == 0; };
  const auto is_orange = [](int red, int blue) { return red > blue + 20; };
  const Tensor even = sheet_of({wide, wide, narrow}, "--batch 2");
  const Tensor ragged = sheet_of({wide, narrow, Example()});
  CHECK(pixels_where(even, is_black) == 2 * 2000);
  CHECK(pixels_where(ragged, is_black) == 2000 + 400);
  CHECK(pixels_where(ragged, is_orange) - pixels_where(even, is_orange) == 1600 + 2000);
}

TEST_CASE_FIXTURE(SheetWorkspace,
                  "a sheet's label comes from the customary feature, or one named") {
  const Example bare = Example().set("x", black_png(10, 200));
  const Tensor labelled = sheet_of({Example(bare).set("image/text", "7").set("label", 8)});
  CHECK_FALSE(sheet_of({bare}) == labelled);
  CHECK(sheet_of({Example(bare).set("label", 7)}) == labelled);
  CHECK(sheet_of({Example(bare).set("y", 7).set("a", line_png())}, "--text-key y --image-key x") ==
        labelled);
  CHECK_CONTAINS(run("inspect a --sheet s.png --text-key z").err,
                 "a: record 0 at byte 0: it has no feature \"z\", only \"a\", \"x\" and \"y\"");
}

TEST_CASE_FIXTURE(SheetWorkspace, "a sheet sets a label in the direction of most of its letters") {
  const auto labelled = [&](const char* text) {
    return sheet_of({Example().set("x", black_png(10, 400)).set("image/text", text)});
  };
  // A left-to-right mark between two letters keeps them in the order that they are written in.
  CHECK((labelled("abc \u05d0\u05d1") == labelled("abc \u05d1\u200e\u05d0")));
  CHECK((labelled("abc \u05d0\u05d1") != labelled("abc \u05d0\u200e\u05d1")));
  // Mostly Hebrew, so it runs from the right, and the dot is to the left of its first word.
  CHECK((labelled("x. \u05d0\u05d1") == labelled("\u200e.x\u200f \u05d0\u05d1")));
}

TEST_CASE_FIXTURE(SheetWorkspace, "a sheet draws the boxes and masks of detection records") {
  const Example bare = Example().set("image/encoded", black_png(200, 200));
  const Example boxed = with_box_sides(bare, {0.1F, 0.7F}, {0.6F, 0.9F});
  const Tensor outlines = sheet_of({boxed});
  CHECK(pixels_where(outlines, is_first_colour) == 100 * 100 - 96 * 96);
  CHECK(sheet_of({Example(bare).set(
            "objects/bbox", Tensor(std::array{0.1F, 0.1F, 0.6F, 0.6F, 0.7F, 0.7F, 0.9F, 0.9F}))}) ==
        outlines);
  const Tensor tagged =
      sheet_of({Example(boxed).set("image/object/class/label", Tensor(std::array{3, 4}))});
  CHECK(pixels_where(tagged, is_first_colour) > pixels_where(outlines, is_first_colour) + 50);

  const std::vector masks{encode_png(square_mask(30, 50, 255)),
                          encode_png(square_mask(150, 20, 1))};
  const Tensor tinted = sheet_of({Example(boxed).set("image/object/mask", Tensor(masks))});
  CHECK(pixels_where(tinted, is_first_tint) == 48 * 48);
}

TEST_CASE_FIXTURE(SheetWorkspace, "a sheet tints a map of classes by its indices") {
  const Example bare = Example().set("image", black_png(200, 200));
  const Tensor classes = square_mask(10, 30, 1);
  const Tensor tinted = sheet_of({Example(bare).set("a_segmentation", encode_png(classes))});
  CHECK(pixels_where(tinted, is_first_tint) == 28 * 28);
  const std::string file =
      encode_palette_png(classes, Tensor(std::array<std::uint8_t, 6>{9, 9, 9, 128, 0, 0}, {2, 3}));
  CHECK(sheet_of({Example(bare).set("z", file)}, "--masks-key z") == tinted);
  CHECK(sheet_of({Example(bare).set("mask", classes)}) == tinted);
}

TEST_CASE_FIXTURE(SheetWorkspace, "a sheet says in red what cannot be right") {
  const auto is_red_ink = [](int red, int blue) { return red > 190 && red < 215 && blue < 60; };
  const Example bare = Example().set("image", black_png(200, 200));
  CHECK(pixels_where(sheet_of({with_box_sides(bare, {0}, {1})}), is_red_ink) == 0);
  for (const Example& record :
       {with_box_sides(bare, {20}, {NAN}), with_box_sides(bare, {0}, {1, 1}),
        Example(bare).set("mask", black_png(100, 200))}) {
    CHECK(pixels_where(sheet_of({record}), is_red_ink) > 20);
  }
}

TEST_CASE_FIXTURE(SheetWorkspace, "a sheet shows a few frames of an episode, from first to last") {
  std::vector<std::string> frames;
  frames.reserve(15);
  for (std::uint8_t level = 0; level < 15; ++level) {
    frames.push_back(encode_png(Tensor(std::vector<std::uint8_t>(10'000, level), {100, 100, 1})));
  }
  const Tensor sheet = sheet_of({Example().set("steps/observation/image", Tensor(frames))});
  for (int level = 0; level < 15; ++level) {
    const int shown =
        pixels_where(sheet, [&](int red, int blue) { return red == level && blue == level; });
    CHECK((level % 2 == 0 ? shown > 9000 : shown == 0));
  }
}

TEST_CASE_FIXTURE(SheetWorkspace, "a huge image or label does not make a huge sheet") {
  const Tensor sheet =
      sheet_of({Example().set("x", black_png(3, 20'000)).set("text", std::string(9999, 'W'))});
  CHECK(sheet.shape()[1] <= 1240);
}

TEST_CASE_FIXTURE(Workspace, "a sheet needs images, and never replaces records") {
  write_numbered("a", 2);
  CHECK_CONTAINS(run("inspect a --sheet s.png").err, "no record of the batch has an image");
  CHECK_FALSE(std::filesystem::exists(*this / "s.png"));
  CHECK(run("inspect --sheet a a").status == 2);
  CHECK(run("inspect a --sheet s.png --batch 257").status == 2);
}

}  // namespace headrace::testing

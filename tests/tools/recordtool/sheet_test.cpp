#include <doctest/doctest.h>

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

TEST_CASE_FIXTURE(SheetWorkspace, "a huge image or label does not make a huge sheet") {
  const Tensor sheet =
      sheet_of({Example().set("x", black_png(3, 20'000)).set("text", std::string(9999, 'W'))});
  CHECK(sheet.shape()[1] <= 1240);
}

TEST_CASE_FIXTURE(Workspace, "a sheet needs images, and never replaces records") {
  write_numbered("a", 2);
  CHECK_CONTAINS(run("inspect a --sheet s.png").err, "no record of the first batch has a PNG");
  CHECK_FALSE(std::filesystem::exists(*this / "s.png"));
  CHECK(run("inspect --sheet a a").status == 2);
  CHECK(run("inspect a --sheet s.png --batch 257").status == 2);
}

}  // namespace headrace::testing

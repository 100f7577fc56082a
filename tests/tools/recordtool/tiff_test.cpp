#include "tiff/tiff.hpp"

#include <doctest/doctest.h>
#include <tiffio.h>

#include <functional>
#include <headrace/error.hpp>

#include "lib/image/codec.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint16_t>;

Bytes bytes_of_words(const Words& words) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(words.data());
  return {first, first + 2 * words.size()};
}

struct TiffPage {
  int height = 1;
  int width = 2;
  int samples = 1;
  int bits = 8;
  int photometric = PHOTOMETRIC_MINISBLACK;
  std::vector<std::pair<int, int>> tags{};
  std::function<void(TIFF*)> add_tags{};
  std::vector<Bytes> blocks{};  // Its strips or tiles.
};

// `mode` is TIFFOpen's: "wb" for big-endian, and "w8" for BigTIFF.
std::string tiff_file(std::vector<TiffPage> pages, const char* mode = "w") {
  const ScratchFolder folder;
  TIFF* file = TIFFOpen((folder / "image").c_str(), mode);
  for (TiffPage& page : pages) {
    page.tags.insert(page.tags.begin(), {{TIFFTAG_IMAGELENGTH, page.height},
                                         {TIFFTAG_IMAGEWIDTH, page.width},
                                         {TIFFTAG_SAMPLESPERPIXEL, page.samples},
                                         {TIFFTAG_BITSPERSAMPLE, page.bits},
                                         {TIFFTAG_PHOTOMETRIC, page.photometric},
                                         {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG}});
    for (const auto& [tag, value] : page.tags) TIFFSetField(file, tag, value);
    if (page.add_tags) page.add_tags(file);
    const auto write = TIFFIsTiled(file) != 0 ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
    std::uint32_t number = 0;
    for (Bytes& block : page.blocks)
      REQUIRE(write(file, number++, block.data(), std::ssize(block)) > 0);
    TIFFWriteDirectory(file);
  }
  TIFFClose(file);
  return read_file(folder / "image");
}

Tensor tiff_pixels(const TiffPage& page, const char* mode = "w") {
  const std::string bytes = tiff_file({page}, mode);
  REQUIRE(tiff::is_tiff(bytes));
  Tensor pixels;
  image::decode(tiff::to_png(bytes), {.keep_16_bits = true}, pixels);
  return pixels;
}

std::string tiff_refusal(std::string_view bytes, std::int64_t limit = 10'000) {
  try {
    tiff::to_png(bytes, limit);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::function<void(TIFF*)> with_alpha(std::uint16_t kind) {
  return [kind](TIFF* file) { TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &kind); };
}

}  // namespace

TEST_CASE("TIFF samples of up to 8 bits are scaled to 8") {
  CHECK(tiff_pixels({.height = 2,
                     .width = 3,
                     .bits = 1,
                     .photometric = PHOTOMETRIC_MINISWHITE,
                     .tags = {{TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4}},
                     .blocks = {{0b1000'0000, 0b0110'0000}}}) ==
        Tensor(Bytes{0, 255, 255, 255, 0, 0}, {2, 3, 1}));
  CHECK(tiff_pixels({.bits = 4, .blocks = {{0x1f}}}, "w8") == Tensor(Bytes{17, 255}, {1, 2, 1}));
}

TEST_CASE("TIFF samples of over 8 bits get 16, and so lose none") {
  for (const char* mode : {"wl", "wb"}) {
    CHECK(tiff_pixels({.bits = 16, .blocks = {bytes_of_words({258, 40'001})}}, mode) ==
          Tensor(Words{258, 40'001}, {1, 2, 1}));
  }
  Tensor bytes;
  image::decode(tiff::to_png(tiff_file({{.bits = 16, .blocks = {bytes_of_words({255, 32'896})}}})),
                {}, bytes);
  CHECK(bytes == Tensor(Bytes{1, 128}, {1, 2, 1}));
  CHECK(tiff_pixels({.bits = 12, .blocks = {{0x00, 0x1f, 0xff}}}) ==
        Tensor(Words{16, 65'535}, {1, 2, 1}));
  const Words colours{1, 2, 3, 4, 50'001, 50'002, 50'003, 0};
  CHECK(tiff_pixels({.samples = 4,
                     .bits = 16,
                     .photometric = PHOTOMETRIC_RGB,
                     .tags = {{TIFFTAG_ORIENTATION, ORIENTATION_LEFTTOP}},
                     .add_tags = with_alpha(EXTRASAMPLE_UNASSALPHA),
                     .blocks = {bytes_of_words(colours)}}) == Tensor(colours, {2, 1, 4}));
}

TEST_CASE("TIFF colours become RGB, and alpha stays") {
  const auto add_palette = [](TIFF* file) {
    const std::vector<std::uint16_t> maps{0xffff, 0, 0x8080, 0, 0, 0x0101};
    TIFFSetField(file, TIFFTAG_COLORMAP, maps.data(), &maps[2], &maps[4]);
  };
  CHECK(tiff_pixels({.bits = 1,
                     .photometric = PHOTOMETRIC_PALETTE,
                     .add_tags = add_palette,
                     .blocks = {{0x40}}}) == Tensor(Bytes{255, 128, 0, 0, 0, 1}, {1, 2, 3}));
  CHECK(tiff_pixels({.samples = 3,
                     .photometric = PHOTOMETRIC_RGB,
                     .tags = {{TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE}},
                     .blocks = {{1, 4}, {2, 5}, {3, 6}}}) ==
        Tensor(Bytes{1, 2, 3, 4, 5, 6}, {1, 2, 3}));
  CHECK(tiff_pixels({.height = 2,
                     .width = 1,
                     .samples = 4,
                     .photometric = PHOTOMETRIC_SEPARATED,
                     .blocks = {{255, 0, 0, 0, 0, 0, 0, 255}}}) ==
        Tensor(Bytes{0, 255, 255, 0, 0, 0}, {2, 1, 3}));

  TiffPage grey{
      .samples = 2, .add_tags = with_alpha(EXTRASAMPLE_UNASSALPHA), .blocks = {{17, 51, 9, 255}}};
  CHECK(tiff_pixels(grey) == Tensor(Bytes{17, 51, 9, 255}, {1, 2, 2}));
  grey.add_tags = with_alpha(EXTRASAMPLE_ASSOCALPHA);
  CHECK(tiff_pixels(grey) == Tensor(Bytes{85, 51, 9, 255}, {1, 2, 2}));
}

TEST_CASE("a TIFF image is turned upright") {
  // How each orientation stores the picture 1 2 3 / 4 5 6.
  const std::vector<Bytes> stored{{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                  {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {3, 6, 2, 5, 1, 4},
                                  {6, 3, 5, 2, 4, 1}, {4, 1, 5, 2, 6, 3}};
  for (int i = 0; i < 8; ++i) {
    CAPTURE(i);
    CHECK(tiff_pixels({.height = i < 4 ? 2 : 3,
                       .width = i < 4 ? 3 : 2,
                       .tags = {{TIFFTAG_ORIENTATION, i + 1}},
                       .blocks = {stored[i]}}) == Tensor(stored[0], {2, 3, 1}));
  }
}

TEST_CASE("TIFF tiles and strips that overhang the image are put together") {
  const Tensor picture = noise_image({20, 21, 1});
  const auto values = picture.values<std::uint8_t>();
  TiffPage tiles{.height = 20,
                 .width = 21,
                 .tags = {{TIFFTAG_TILEWIDTH, 16},
                          {TIFFTAG_TILELENGTH, 16},
                          {TIFFTAG_COMPRESSION, COMPRESSION_LZW}},
                 .blocks = std::vector(4, Bytes(256))};
  TiffPage strips{
      .height = 20, .width = 21, .tags = {{TIFFTAG_ROWSPERSTRIP, 16}}, .blocks = {{}, {}}};
  for (int y = 0; y < 20; ++y) {
    for (int x = 0; x < 21; ++x) {
      tiles.blocks[y / 16 * 2 + x / 16][y % 16 * 16 + x % 16] = values[y * 21 + x];
      strips.blocks[y / 16].push_back(values[y * 21 + x]);
    }
  }
  CHECK(tiff_pixels(tiles) == picture);
  CHECK(tiff_pixels(strips) == picture);
}

TEST_CASE("a TIFF file's second page is an error, and its thumbnail is not") {
  const TiffPage page{.blocks = {{1, 2}}};
  const TiffPage thumbnail{
      .width = 1, .tags = {{TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE}}, .blocks = {{9}}};
  const std::string two_pages = tiff_file({page, page});
  CHECK_CONTAINS(tiff_refusal(two_pages), "more than one page");
  CHECK(tiff::to_png(tiff_file({thumbnail, page})) == tiff::to_png(tiff_file({page})));
  for (std::size_t size = 0; size < two_pages.size(); ++size) {
    CHECK(tiff_refusal(two_pages.substr(0, size)) != "accepted");
  }
}

TEST_CASE("a TIFF image that is too large, lacks pixels or has no white is refused") {
  const TiffPage fax{.height = 50,
                     .width = 8,
                     .bits = 1,
                     .tags = {{TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4}},
                     .blocks = {Bytes(50, 0x5a)}};
  std::string bytes = tiff_file({fax});
  CHECK_CONTAINS(tiff_refusal(bytes, 399), "50 high and 8 wide is over the limit of 399 pixels");
  CHECK(tiff_refusal(bytes, 400) == "accepted");
  bytes.replace(20, 8, 8, '\0');
  CHECK_CONTAINS(tiff_refusal(bytes), "damaged");
  CHECK_CONTAINS(tiff_refusal(tiff_file({{.width = 1,
                                          .bits = 32,
                                          .tags = {{TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP}},
                                          .blocks = {Bytes(4)}}})),
                 "Save it with 8 or 16 bits");
}

TEST_CASE_FIXTURE(Workspace, "convert stores TIFF as PNG, whatever the file's name") {
  const std::string bytes = tiff_file({{.blocks = {{1, 2}}}});
  write_file(*this / "in/a.TIF", bytes);
  write_file(*this / "in/b.jpg", bytes);
  write_file(*this / "in/c.tiff", bytes.substr(0, 30));
  write_file(*this / "in/d.tif", "%PDF-1.7");
  write_file(*this / "in/e.tif", tiff_file({{.height = 13'001, .width = 10'000, .blocks = {{0}}}}));
  const Outcome outcome = run("convert in -o out --skip-bad");
  CHECK_CONTAINS(outcome.err, "in/c.tiff: cannot decode the TIFF image: it is truncated");
  CHECK_CONTAINS(outcome.err, "in/d.tif: the image is not PNG, JPEG, TIFF, WebP, GIF or BMP");
  CHECK_CONTAINS(outcome.err, "in/e.tif: an image 13,001 high and 10,000 wide is over the limit");
  CHECK(feature("out", "image/format") == std::vector<std::string>(2, "png"));
  CHECK(feature("out", "image/encoded") == std::vector(2, tiff::to_png(bytes)));
}

}  // namespace headrace::testing

// convert --max-side, and the formats that convert takes.

#include <doctest/doctest.h>
#include <webp/encode.h>

#include <headrace/headrace.hpp>
#include <map>
#include <set>

#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "png/writer.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/tools/recordtool/workspace.hpp"

namespace headrace::testing {
namespace {

using FilesByName = std::map<std::string, std::string>;

Tensor decoded_file(std::string_view file, const image::Decoding& decoding = {}) {
  Tensor pixels;
  image::decode(file, decoding, pixels);
  return pixels;
}

/// The stored files, whose records must describe them truly.
FilesByName stored_files(const FilesByName& files, const std::string& flags) {
  const Workspace here;
  for (const auto& [name, bytes] : files) write_file(here / ("in/" + name), bytes);
  here.output("convert in -o out " + flags);
  FilesByName stored;
  for (const Element& row : tfrecord(here / "out")
                                .parse_example({{"image/encoded", fixed<std::string>()},
                                                {"image/filename", fixed<std::string>()},
                                                {"image/format", fixed<std::string>()},
                                                {"image/height", fixed<std::int64_t>()},
                                                {"image/width", fixed<std::int64_t>()}})) {
    const std::string& file = row["image/encoded"].item<std::string>();
    const Shape shape = decoded_file(file).shape();
    CHECK(row["image/height"] == Tensor(shape[0]));
    CHECK(row["image/width"] == Tensor(shape[1]));
    CHECK(row["image/format"] == Tensor(image::name_of(*image::format_of(file))));
    stored[row["image/filename"].item<std::string>()] = file;
  }
  return stored;
}

std::string webp_file(const Tensor& rgb, bool is_lossless) {
  const std::uint8_t* pixels = rgb.values<std::uint8_t>().data();
  const auto height = static_cast<int>(rgb.shape()[0]);
  const auto width = static_cast<int>(rgb.shape()[1]);
  std::uint8_t* bytes = nullptr;
  const std::size_t size = is_lossless
                               ? WebPEncodeLosslessRGB(pixels, width, height, 3 * width, &bytes)
                               : WebPEncodeRGB(pixels, width, height, 3 * width, 90, &bytes);
  std::string file(reinterpret_cast<const char*>(bytes), size);
  WebPFree(bytes);
  return file;
}

Tensor scaled_to(const Tensor& pixels, const image::Size& size) {
  Tensor scaled;
  image::resize(pixels, {.size = image::size_of_image(pixels.shape())}, size, true, scaled);
  return scaled;
}

TEST_CASE("--max-side keeps each small file's bytes, and each large one's channels and depth") {
  FilesByName files;
  for (const ImageFile& file : image_files()) files[file.name + ".png"] = file.bytes;
  CHECK(stored_files(files, "--max-side 100") == files);
  for (const auto& [name, file] : stored_files(files, "--max-side 2")) {
    CAPTURE(name);
    const Tensor before = decoded_file(files[name], {.keep_16_bits = true});
    const Tensor after = decoded_file(file, {.keep_16_bits = true});
    CHECK(std::max(after.shape()[0], after.shape()[1]) == 2);
    CHECK(after.shape()[2] == before.shape()[2]);
    CHECK(after.dtype() == before.dtype());
    if (name.starts_with("jpeg")) CHECK(image::format_of(file) == image::Format::jpeg);
  }
}

TEST_CASE("--max-side stores a photograph as JPEG") {
  const Tensor smooth = scaled_to(noise_image({5, 7, 3}), {400, 602});
  FilesByName stored =
      stored_files({{"a.webp", webp_file(smooth, false)}, {"b.webp", webp_file(smooth, true)}},
                   "--max-side 300");
  CHECK(image::format_of(stored["a.webp"]) == image::Format::jpeg);
  CHECK(largest_difference(decoded_file(stored["a.webp"]), scaled_to(smooth, {199, 300})) < 16);
  CHECK(decoded_file(stored["b.webp"]) == scaled_to(smooth, {199, 300}));
}

TEST_CASE("--max-side leaves an image stored the way up that it was, with its orientation") {
  FilesByName files;
  for (const ImageFile& file : image_files()) {
    if (file.name.find("orientation") != std::string::npos) files[file.name + ".png"] = file.bytes;
  }
  REQUIRE(files.size() >= 8);
  for (const auto& [name, file] : stored_files(files, "--max-side 6 --method bilinear")) {
    CAPTURE(name);
    for (const bool turns : {false, true}) {
      const Tensor before = decoded_file(files[name], {.apply_orientation = turns});
      const Tensor after = decoded_file(file, {.apply_orientation = turns});
      CHECK((after.shape()[0] > after.shape()[1]) == (before.shape()[0] > before.shape()[1]));
      CHECK(largest_difference(after, scaled_to(before, image::size_of_image(after.shape()))) <=
            (image::format_of(file) == image::Format::jpeg ? 32 : 1));
    }
  }
}

TEST_CASE("--max-side invents no class in a mask, and no colour from under alpha") {
  Tensor classes = noise_image({30, 40, 1});
  for (std::uint8_t& value : classes.values<std::uint8_t>()) value = value % 3 * 5;
  const Tensor palette = noise_image({11, 3});
  const std::string mask =
      stored_files({{"a.png", encode_palette_png(classes, palette)}}, "--max-side 9")["a.png"];
  const std::string grey = stored_files({{"a.png", encode_png(classes)}}, "--max-side 9")["a.png"];
  const Tensor indices = decoded_file(mask, {.palette_indices = true});
  const auto numbers = indices.values<std::uint8_t>();
  CHECK(std::set<int>(numbers.begin(), numbers.end()) == std::set{0, 5, 10});
  CHECK(decoded_file(grey) == indices);
  CHECK(decoded_file(mask) == decoded_file(encode_palette_png(indices, palette)));

  const Tensor half_clear(std::array<std::uint8_t, 4>{200, 254, 10, 0}, {1, 2, 2});
  CHECK(decoded_file(stored_files({{"a.png", encode_png(half_clear)}},
                                  "--max-side 1 --method bilinear")["a.png"]) ==
        Tensor(std::array<std::uint8_t, 2>{200, 127}, {1, 1, 2}));
}

TEST_CASE("--max-side keeps the colours of many objects' areas, and blends a picture") {
  const Tensor picture = noise_image({12, 15, 3});
  const image::Box whole{.size = {12, 15}};
  Tensor areas;
  image::resize(picture, {whole}, {whole, {60, 75}, {.size = {60, 75}}}, {Interpolation::nearest},
                areas);
  for (std::size_t i = 0; i < areas.size(); i += 5 * 3) {  // An outline, one pixel wide.
    std::fill_n(areas.values<std::uint8_t>().data() + i, 3, 255);
  }
  CHECK(decoded_file(stored_files({{"a.png", encode_png(areas)}}, "--max-side 15")["a.png"]) ==
        picture);
  CHECK(decoded_file(stored_files({{"a.png", encode_png(picture)}}, "--max-side 5")["a.png"]) ==
        scaled_to(picture, {4, 5}));
}

}  // namespace
}  // namespace headrace::testing

#include <doctest/doctest.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "lib/image/codec.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/files.hpp"
#include "tests/support/harness.hpp"

namespace headrace::testing {
namespace {

Tensor decoded(std::string_view bytes, const image::Decoding& decoding = {}) {
  Tensor pixels;
  image::decode(bytes, decoding, pixels);
  return pixels;
}

std::string refusal_of(std::string_view bytes, const image::Decoding& decoding = {}) {
  return error_of([&] { decoded(bytes, decoding); });
}

Tensor luma_of(const Tensor& rgb) {
  Tensor grey(DType::float64, {rgb.shape()[0], rgb.shape()[1], 1});
  for (std::size_t i = 0; i < grey.size(); ++i) {
    const auto pixel = rgb.values<std::uint8_t>().subspan(3 * i);
    grey.values<double>()[i] = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
  }
  return grey;
}

struct SuiteResult {
  unsigned long checksum = 0;  // The CRC-32 of all pixels, with files in name order.
  int decoded = 0;
  std::vector<std::string> refused;
};

SuiteResult decode_suite(std::string_view folder, int channels) {
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(outside(folder))) {
    if (entry.path().has_extension()) files.insert(entry.path());
  }
  SuiteResult result;
  for (const auto& file : files) {
    try {
      const Tensor image = decoded(read_file(file), {.channels = channels});
      result.checksum = crc32_z(result.checksum, image.values<std::uint8_t>().data(), image.size());
      ++result.decoded;
    } catch (const Error&) {
      result.refused.push_back(file.filename().string());
    }
  }
  return result;
}

}  // namespace

TEST_CASE("every kind of file gives Pillow's pixels, upright") {
  REQUIRE(image_files().size() > 20);
  for (const ImageFile& file : image_files()) {
    CAPTURE(file.name);
    CHECK(decoded(file.bytes).shape()[2] == file.channels);
    CHECK(decoded(file.bytes, {.channels = 4}) == file.rgba);
    CHECK(decoded(file.bytes, {.channels = 3}) == file.on_white);
  }
}

TEST_CASE("grey is the luma of the image on white") {
  for (const ImageFile& file : image_files()) {
    CAPTURE(file.name);
    // A JPEG file stores its luma, from before its colours were clipped to 0 to 255.
    const double tolerance = file.name.starts_with("jpeg") ? 12 : 1.5;
    CHECK(largest_difference(decoded(file.bytes, {.channels = 1}), luma_of(file.on_white)) <=
          tolerance);
  }
}

TEST_CASE("the EXIF orientation can be ignored") {
  for (const char* name : {"jpeg orientation 6", "png orientation 6"}) {
    CHECK(decoded(image_file(name).bytes).shape()[0] == 7);
    CHECK(decoded(image_file(name).bytes, {.apply_orientation = false}).shape()[0] == 3);
  }
}

TEST_CASE("an image cut at any byte is an error") {
  for (const char* name :
       {"png RGBA", "png interlaced", "jpeg CMYK", "jpeg progressive", "gif animated", "webp RGBA",
        "webp animated", "bmp palette", "bmp RGB"}) {
    const std::string_view bytes = image_file(name).bytes;
    for (std::size_t size = 4; size < bytes.size(); ++size) {
      CAPTURE(name);
      CAPTURE(size);
      const std::string_view start = bytes.substr(0, size);
      CHECK_CONTAINS(refusal_of(start), image::format_of(start) ? "truncated" : "starts with");
    }
  }
}

TEST_CASE("a cut JPEG file that was given a new end marker is still an error") {
  const std::string& bytes = image_file("jpeg CMYK").bytes;
  CHECK_CONTAINS(refusal_of(bytes.substr(0, bytes.size() - 40) + "\xff\xd9"), "truncated");
}

TEST_CASE("stray bytes that lose no pixel are let through") {
  const ImageFile& file = image_file("jpeg RGB");
  std::string bytes = file.bytes + "a trailer";
  bytes.insert(bytes.find("\xff\xdb"), "stray");
  CHECK(decoded(bytes) == file.on_white);
}

TEST_CASE("a flipped byte in a PNG file is an error") {
  const ImageFile& file = image_file("png RGB");
  // The last four are the checksum of the empty end chunk, which later versions of libpng pass
  // over.
  for (std::size_t i = 0; i < file.bytes.size() - 4; ++i) {
    std::string bytes = file.bytes;
    bytes[i] = static_cast<char>(bytes[i] ^ 0x10);
    CAPTURE(i);
    CHECK_THROWS_AS(decoded(bytes), Error);
  }
}

TEST_CASE("other bytes are refused with what they start with") {
  CHECK_CONTAINS(refusal_of(""), "empty");
  CHECK_CONTAINS(refusal_of("BMW\x1b"),
                 R"(not PNG, JPEG, WebP, GIF or BMP: it starts with "BMW\x1b")");
}

TEST_CASE("an image past the pixel limit is refused from its header") {
  std::string jpeg = image_file("jpeg L").bytes;
  jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xfd\xe8\xfd\xe8");
  CHECK_CONTAINS(refusal_of(jpeg), "65,000 wide is over the limit of 250,000,000");

  for (const char* name : {"png L", "gif", "bmp L", "webp RGB", "webp animated"}) {
    const std::string& bytes = image_file(name).bytes;
    CHECK_CONTAINS(refusal_of(bytes, {.pixel_limit = 20}), "over the limit of 20 pixels");
    CHECK(decoded(bytes, {.channels = 1, .pixel_limit = 21}).size() == 21);
  }
}

TEST_CASE("palette indices are the numbers that the file stores") {
  for (const std::string name : {"png palette", "png palette with alpha", "png 1", "bmp palette",
                                 "bmp 1", "gif with alpha", "gif interlaced"}) {
    CAPTURE(name);
    CHECK(decoded(image_file(name).bytes, {.palette_indices = true}) ==
          image_answer("/files/" + name + "/stored"));
  }
  const std::string& grey = image_file("png L").bytes;
  CHECK(decoded(grey, {.palette_indices = true}) == decoded(grey));
  CHECK(largest_difference(decoded(grey, {.dtype = DType::uint16, .palette_indices = true}),
                           decoded(grey)) == 0);
  for (const char* name : {"png RGB", "png LA", "jpeg RGB", "webp lossless RGB", "bmp RGB"}) {
    CHECK_CONTAINS(refusal_of(image_file(name).bytes, {.channels = 1, .palette_indices = true}),
                   "needs a file with a palette");
  }
  CHECK_CONTAINS(refusal_of(image_file("png I;16").bytes, {.palette_indices = true}), "uint16");
}

TEST_CASE("uint16 keeps 16 bits, and stretches 8") {
  const std::string& deep = image_file("png I;16").bytes;
  const Tensor stored = image_answer("/files/png I;16/stored", DType::uint16);
  CHECK(decoded(deep, {.dtype = DType::uint16}) == stored);
  const Tensor rgba = decoded(deep, {.channels = 4, .dtype = DType::uint16});
  const Tensor bytes = decoded(image_file("png RGB").bytes);
  const Tensor stretched = decoded(image_file("png RGB").bytes, {.dtype = DType::uint16});
  for (std::size_t i = 0; i < stored.size(); ++i) {
    CHECK(rgba.values<std::uint16_t>()[4 * i + 2] == stored.values<std::uint16_t>()[i]);
    CHECK(rgba.values<std::uint16_t>()[4 * i + 3] == 65'535);
    CHECK(stretched.values<std::uint16_t>()[i] == 257 * bytes.values<std::uint8_t>()[i]);
  }
}

TEST_CASE("a list of files decodes to a stack of frames of one size") {
  const auto stack_of = [](const std::vector<std::string>& names, const Shape& shape,
                           int channels) {
    Tensor files(DType::string, shape);
    std::ranges::transform(names, files.values<std::string>().begin(), [](const std::string& name) {
      return name.empty() ? "" : image_file(name).bytes;
    });
    Tensor stack;
    image::decode_frames(files, {.channels = channels}, stack);
    return stack;
  };
  const Tensor stack = stack_of({"png RGBA", "gif"}, {2, 1}, 4);
  CHECK(stack.shape() == Shape{2, 1, 3, 7, 4});
  CHECK(std::ranges::equal(stack.bytes().first(84), image_file("png RGBA").rgba.bytes()));
  CHECK(std::ranges::equal(stack.bytes().last(84), image_file("gif").rgba.bytes()));
  CHECK(stack_of({}, {0}, 3).shape() == Shape{0, 0, 0, 3});
  CHECK_CONTAINS(error_of([&] { stack_of({"png L", "png interlaced"}, {2}, 0); }),
                 "frame 1 is uint8[5, 7, 1], but frame 0 is uint8[3, 7, 1]");
  CHECK_CONTAINS(error_of([&] { stack_of({"png L", "gif"}, {2}, 0); }), "Give channels");
  CHECK_CONTAINS(error_of([&] { stack_of({"gif", "gif", ""}, {3}, 0); }),
                 "frame 2: the image is empty");
}

TEST_CASE("a BMP file may start at the top, have masks and alpha, and leave a gap") {
  std::string file = image_file("bmp RGBA").bytes;
  const std::string masks("\xff\0\0\0\0\xff\0\0\0\0\xff\0\0\0\0\xff", 16);
  const std::string pixels = file.substr(54);
  file = file.substr(0, 54) + masks + "gap" + pixels;
  file[10] = 54 + 16 + 3;                   // Where the pixels start.
  file[14] = 56;                            // The second header's size.
  file.replace(22, 4, "\xfd\xff\xff\xff");  // A height of -3.
  file[30] = 3;                             // It has masks.
  CHECK(decoded(file) ==
        Tensor(std::vector<std::uint8_t>(pixels.begin(), pixels.end()), {3, 7, 4}));
  file[30] = 1;
  CHECK_CONTAINS(refusal_of(file), "only uncompressed ones are read");
}

TEST_CASE("16-bit colour changes channels as 8-bit colour does" * needs_outside_data()) {
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(outside("data/images/pngsuite"))) {
    const std::string name = file.path().filename();
    if (!name.starts_with("basn") || !name.ends_with("16.png")) continue;
    for (int channels = 1; channels <= 4; ++channels) {
      const Tensor deep = decoded(read_file(file), {.channels = channels, .dtype = DType::uint16});
      Tensor levels(DType::float64, deep.shape());
      std::ranges::transform(deep.values<std::uint16_t>(), levels.values<double>().begin(),
                             [](double level) { return level / 257; });
      CHECK(largest_difference(levels, decoded(read_file(file), {.channels = channels})) < 2);
    }
  }
}

// The checksums are of Pillow's pixels. TensorFlow's stand in where Pillow falls short: for 16 bits
// (divided by 257), and for the transparent grey of tbbn0g04.png.

TEST_CASE("PngSuite decodes as other readers have it" * needs_outside_data()) {
  const SuiteResult result = decode_suite("data/images/pngsuite", 4);
  CHECK(result.checksum == 0xe07a743d);
  CHECK(result.refused.size() == 14);
  CHECK(std::ranges::all_of(result.refused, [](const auto& name) { return name[0] == 'x'; }));
}

TEST_CASE("the JPEG suite decodes as Pillow has it" * needs_outside_data()) {
  const SuiteResult result = decode_suite("data/images/jpegsuite", 3);
  CHECK(result.checksum == 0xcc0457b0);
  for (const std::string& name : result.refused) {
    CAPTURE(name);
    CHECK((name.find("x12_") != std::string::npos || name.ends_with("_dnl.jpg")));
  }
}

TEST_CASE("photographs are turned as Pillow turns them" * needs_outside_data()) {
  const SuiteResult result = decode_suite("data/images/exif", 3);
  CHECK(result.decoded == 9);
  CHECK(result.checksum == 0x61acf8e1);
}

}  // namespace headrace::testing

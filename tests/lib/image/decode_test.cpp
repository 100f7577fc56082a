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

TEST_CASE("every kind of PNG and JPEG file gives Pillow's pixels, upright") {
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
  for (const char* name : {"png RGBA", "png interlaced", "jpeg CMYK", "jpeg progressive"}) {
    const std::string_view bytes = image_file(name).bytes;
    for (std::size_t size = 4; size < bytes.size(); ++size) {
      CAPTURE(name);
      CAPTURE(size);
      CHECK_CONTAINS(refusal_of(bytes.substr(0, size)), "truncated");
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

  const std::string& png = image_file("png L").bytes;
  CHECK_CONTAINS(refusal_of(png, {.pixel_limit = 20}), "over the limit of 20 pixels");
  CHECK(decoded(png, {.pixel_limit = 21}).size() == 21);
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

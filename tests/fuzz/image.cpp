// Whole image files: the header of BMP, the records of GIF, and the quick reader of JPEG scans
// against libjpeg. An input is a box, and then the file.

#include <headrace/error.hpp>
#include <headrace/random.hpp>
#include <optional>

#include "lib/image/codec.hpp"
#include "lib/image/rearrange.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/lib/image/jpeg_files.hpp"

namespace headrace::fuzz {
namespace {

constexpr image::Decoding as_stored{.apply_orientation = false, .pixel_limit = 10'000};

std::optional<Tensor> pixels_if_sound(std::string_view file, const image::Decoding& decoding) {
  const std::vector<char> exact(file.begin(), file.end());  // A read past its end is seen.
  try {
    Tensor pixels;
    image::decode({exact.data(), exact.size()}, decoding, pixels);
    return pixels;
  } catch (const Error&) {
    return {};
  }
}

image::Box box_within(const image::Size& size, Choices choices) {
  const auto below = [&](std::int64_t limit) {
    return static_cast<std::int64_t>(choices.below(256)) % limit;
  };
  const std::int64_t top = below(size.height);
  const std::int64_t left = below(size.width);
  return {top, left, {1 + below(size.height - top), 1 + below(size.width - left)}};
}

void check_image_file(Choices input) {
  const Choices box_choices(input.take(4));
  const std::string_view file = input.take();
  pixels_if_sound(file, {.pixel_limit = as_stored.pixel_limit, .palette_indices = true});
  const std::optional<Tensor> whole = pixels_if_sound(file, as_stored);
  if (!whole) return;
  if (image::format_of(file) == image::Format::jpeg) {
    const Tensor expected = testing::read_with_libjpeg(file);
    const bool has_inks = expected.shape()[2] == 4;
    require(has_inks || *whole == expected, "the pixels are libjpeg's");
  }

  const image::Box box = box_within(image::size_of_image(whole->shape()), box_choices);
  const Tensor files(file);
  Tensor part;
  Tensor expected;
  image::EncodedFrames(files, as_stored).decode({box}, part);
  image::crop(*whole, box, expected);
  require(part == expected, "a part has the pixels that the whole has there");
}

std::string little_endian_words(std::initializer_list<std::size_t> words) {
  std::string bytes;
  for (const std::size_t word : words)
    bytes += choice(word) + choice(word >> 8U) + std::string(2, 0);
  return bytes;
}

/// 2 by 2, with four words between the headers and the pixels: masks, or a palette.
std::string bmp_seed(std::size_t info_size, std::size_t bits, std::size_t compression) {
  std::string file = "BM" + little_endian_words({0, 0, info_size + 30, info_size, 2, 2});
  file += choice(1) + choice(0) + choice(bits) + choice(0);
  file += little_endian_words({compression, 0, 0, 0, 0, 0, 0x7c00, 0x3e0, 0x1f, 0x8000});
  file.resize(info_size + 30);
  return file + little_endian_words({0x301, 0x8102, 3, 4});
}

Seeds make_image_seeds() {
  using namespace std::string_literals;
  Seeds files{bmp_seed(40, 1, 0), bmp_seed(40, 8, 0), bmp_seed(108, 24, 0), bmp_seed(56, 16, 3),
              "GIF89a\1\0\1\0\x80\0\0\1\2\3\4\5\6!\xf9\4\1\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"s};
  Random random(0);
  for (const int channels : {1, 3}) {
    Tensor image(DType::uint8, {19, 35, channels});
    for (std::uint8_t& value : image.values<std::uint8_t>()) value = random.below(256);
    files.push_back(testing::jpeg_of(image));
    files.push_back(testing::jpeg_of(image, {1, 1, 98, 2, true}));
  }
  for (std::string& file : files) file.insert(0, "box!");
  return files;
}

}  // namespace

Target image_target() { return {make_image_seeds, check_image_file}; }

}  // namespace headrace::fuzz

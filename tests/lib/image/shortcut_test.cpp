// The quick ways to decode must give the very pixels of the plain ones.

#include <png.h>

#include <cstdio>
#include <cstdlib>

// jpeglib.h needs <cstdio> first.
#include <jpeglib.h>

#include "lib/image/codec.hpp"
#include "lib/image/quick_png.hpp"
#include "lib/image/rearrange.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/instruction_sets.hpp"

namespace headrace::testing {
namespace {

/// Written by libpng, in several chunks of pixels.
std::string png_with_filter(const Tensor& image, int filter) {
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGBA};
  const auto append = [](png_structp png, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(data, data + size);
  };
  const Shape& shape = image.shape();
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, shape[1], shape[0], 8, types.at(shape[2] - 1), PNG_INTERLACE_NONE, 0, 0);
  png_set_filter(png, 0, filter);
  png_set_compression_buffer_size(png, 100);
  png_write_info(png, info);
  for (std::int64_t y = 0; y < shape[0]; ++y) {
    png_write_row(png, &image.values<std::uint8_t>()[y * shape[1] * shape[2]]);
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

/// `across` by `down` pixels share a sample of colour.
std::string jpeg_with_sampling(Tensor image, int across, int down) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string bytes(image.size() + 10'000, 0);
  auto* start = reinterpret_cast<unsigned char*>(bytes.data());
  unsigned long size = bytes.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_height = image.shape()[0];
  jpeg.image_width = image.shape()[1];
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg.comp_info[0].h_samp_factor = across;
  jpeg.comp_info[0].v_samp_factor = down;
  jpeg_start_compress(&jpeg, TRUE);
  for (std::size_t first = 0; first < image.size(); first += 3 * image.shape()[1]) {
    JSAMPROW row = &image.values<std::uint8_t>()[first];
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return bytes.substr(0, size);
}

void check_boxes_of(const std::string& bytes, int channels, int count) {
  Tensor whole;
  image::decode(bytes, {.channels = channels}, whole);
  const Tensor file(bytes);
  Random random(3);
  for (int trial = 0; trial < count; ++trial) {
    const image::Size size = image::size_of_image(whole.shape());
    image::Box box{.top = random.below(size.height), .left = random.below(size.width)};
    box.size = {1 + random.below(size.height - box.top), 1 + random.below(size.width - box.left)};
    Tensor part;
    image::EncodedFrames(file, {.channels = channels}).decode({box}, part);
    Tensor expected;
    image::crop(whole, box, expected);
    INFO(box.size.height, " by ", box.size.width, " at ", box.top, ", ", box.left);
    CHECK(part == expected);
  }
}

}  // namespace

TEST_CASE("each of PNG's filters is undone without libpng, on every instruction set") {
  for (const int filter :
       {PNG_FILTER_NONE, PNG_FILTER_SUB, PNG_FILTER_UP, PNG_FILTER_AVG, PNG_FILTER_PAETH}) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const int width : {1, 2, 3, 37}) {
        const Tensor image = noise_image({6, width, channels}, filter);
        const std::string bytes = png_with_filter(image, filter);
        const auto read = [&] {
          Tensor pixels(DType::uint8, image.shape());
          CHECK(image::read_plain_png(bytes.substr(bytes.find("IDAT") - 4),
                                      {.size = {6, width}, .channels = channels},
                                      pixels.values<std::uint8_t>().data()));
          return pixels;
        };
        CHECK(read() == image);
        check_all_instruction_sets_agree(read);
      }
    }
  }
}

TEST_CASE("a box of an image decodes to the pixels that the whole has there") {
  for (const auto& [across, down] : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {4, 2}}) {
    INFO("sampled ", across, " by ", down);
    const std::string bytes = jpeg_with_sampling(noise_image({75, 101, 3}), across, down);
    check_boxes_of(bytes, 3, 200);
    check_boxes_of(bytes, 1, 20);
  }
  for (const ImageFile& file : image_files()) {
    CAPTURE(file.name);
    for (int channels = 0; channels <= 4; ++channels) check_boxes_of(file.bytes, channels, 3);
  }
}

TEST_CASE("cropping while decoding draws the same crops, and still notices a cut file") {
  const std::string bytes = jpeg_with_sampling(noise_image({75, 101, 3}), 2, 2);
  const auto crops = [](const Dataset& decoded) {
    return decoded.random_resized_crop("0", {.height = 9, .width = 9, .max_area = 0.2})
        .random_flip_left_right("0");
  };
  const Dataset decoded = from_tensor_slices(Tensor(std::vector(20, bytes))).decode_image("0");
  CHECK(read_rows(crops(decoded)) == read_rows(crops(decoded.skip(0))));

  const Tensor cut(std::vector(20, bytes.substr(0, bytes.size() - 10)));
  CHECK(read_rows(ignoring_errors(crops(from_tensor_slices(cut).decode_image("0")))).empty());
}

}  // namespace headrace::testing

// The quick ways to decode must give the very pixels of the plain ones.

#include <png.h>

#include "lib/image/codec.hpp"
#include "lib/image/quick_jpeg.hpp"
#include "lib/image/quick_png.hpp"
#include "lib/image/rearrange.hpp"
#include "lib/image/resize.hpp"
#include "tests/lib/image/answers.hpp"
#include "tests/lib/image/jpeg_files.hpp"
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

/// Smooth, as a photograph is.
Tensor blotchy_image(const image::Size& size, int channels = 3) {
  Tensor image;
  image::resize(noise_image({5, 6, channels}), {.size = {5, 6}}, size, true, image);
  return image;
}

/// It calls the quick scan itself, since the decoder would hide a refusal by starting again.
bool is_scanned_quickly(const std::string& bytes) {
  jpeg_decompress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg_start_decompress(&jpeg);
  const bool is_quick = image::start_quick_scan(jpeg, 0, jpeg.output_width);
  jpeg_skip_scanlines(&jpeg, jpeg.output_height / 2);
  std::vector<JSAMPLE> row(std::size_t{3} * jpeg.output_width);
  for (JSAMPROW start = row.data(); jpeg.output_scanline < jpeg.output_height;) {
    jpeg_read_scanlines(&jpeg, &start, 1);
  }
  if (is_quick) image::finish_quick_scan(jpeg);
  jpeg_destroy_decompress(&jpeg);
  return is_quick;
}

/// Nothing if it is an error.
std::optional<Tensor> decoded_excerpt(const Tensor& file, const image::Excerpt& excerpt) {
  try {
    Tensor part;
    image::EncodedFrames(file, {}).decode(excerpt, part);
    return part;
  } catch (const Error&) {
    return {};
  }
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
    const std::string bytes = jpeg_of(noise_image({75, 101, 3}), {across, down});
    check_boxes_of(bytes, 3, 200);
    check_boxes_of(bytes, 1, 20);
  }
  for (const ImageFile& file : image_files()) {
    CAPTURE(file.name);
    for (int channels = 0; channels <= 4; ++channels) check_boxes_of(file.bytes, channels, 3);
  }
}

TEST_CASE("the quick scan gives libjpeg's pixels, whole, in part and reduced") {
  Random random(5);
  for (int trial = 0; trial < 80; ++trial) {
    CAPTURE(trial);
    const image::Size size{20 + random.below(60), 20 + random.below(90)};
    const int channels = trial % 4 == 0 ? 1 : 3;
    const JpegStyle style{.across = 1 << random.below(3),
                          .down = 1 << random.below(2),
                          .quality = trial % 3 == 0 ? 100 : 5 + trial,
                          .restart_interval = static_cast<unsigned>(random.below(4)),
                          .has_own_codes = random.below(2) == 1};
    const std::string bytes =
        jpeg_of(trial % 5 < 3 ? noise_image({size.height, size.width, channels}, trial)
                              : blotchy_image(size, channels),
                style);
    is_scanned_quickly(bytes);  // A small file's codes must have been seen before.
    REQUIRE(is_scanned_quickly(bytes));
    for (const int reduction : {1, 2, 4, 8}) {
      const Tensor whole = read_with_libjpeg(bytes, reduction);
      const auto [height, width] = image::size_of_image(whole.shape());
      CHECK(decoded_excerpt(bytes, {{.size = {height, width}}, reduction}) == whole);
      const image::Box box{
          random.below(height / 2), random.below(width / 2), {height / 2, width / 3}};
      Tensor part;
      image::crop(whole, box, part);
      CHECK(decoded_excerpt(bytes, {box, reduction}) == part);
    }
  }
}

TEST_CASE("damage has the same outcome with the quick scan and without") {
  const std::string sound = jpeg_of(noise_image({40, 50, 3}), {.restart_interval = 5});
  const std::string with_other_codes = jpeg_of(noise_image({8, 8, 3}), {.has_own_codes = true});
  const std::size_t scan = sound.find("\xff\xda") + 14;
  Random random(6);
  int errors = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = sound;
    bytes.replace(scan + random.below(std::ssize(sound.substr(scan)) - 6), 4,
                  trial % 3 == 0 ? std::string("\xff\0\xff\0", 4)
                                 : std::string(random.below(5), static_cast<char>(trial)));
    for (const image::Box& box : {image::Box{.size = {40, 50}}, image::Box{18, 30, {9, 9}}}) {
      is_scanned_quickly(with_other_codes);
      const std::optional<Tensor> without = decoded_excerpt(bytes, {box});
      CHECK(decoded_excerpt(bytes, {box}) == without);
      errors += without ? 0 : 1;
    }
  }
  CHECK(errors > 50);
}

TEST_CASE("every op that decodes only its crop gives the rows of the plan as written") {
  const std::string jpeg = jpeg_of(noise_image({45, 61, 3}));
  std::vector<std::string> files{jpeg, jpeg.substr(0, 900)};
  for (const char* name : {"jpeg orientation 6", "png I;16", "gif", "bmp L", "webp RGBA"}) {
    files.push_back(image_file(name).bytes);
  }
  const Dataset decoded = from_tensor_slices({{"file", Tensor(files)}, {"label", noise_image({7})}})
                              .decode_image("file", {.channels = 3, .dtype = DType::uint16})
                              .cast("label", DType::int32)
                              .rename("file", "image");
  const Dataset frames =
      from_tensors({{"image", Tensor(std::vector(2, jpeg))}}).decode_image("image");
  for (const Dataset& rows : {decoded, frames}) {
    for (const Dataset& crops :
         {rows.resize_and_center_crop("image", {20, 9, 30}),
          rows.scale_jitter("image", {.height = 20, .width = 20, .method = Interpolation::nearest}),
          rows.random_resized_crop("image",
                                   {.height = 9, .width = 9, .method = Interpolation::bicubic})}) {
      CHECK_CONTAINS(crops.explain(), "only the crop");
      CHECK(!check_dataset(ignoring_errors(crops)).empty());
    }
  }
  CHECK(error_of(decoded.random_resized_crop("image", {4, 4})) == error_of(decoded));
}

TEST_CASE("reduced decoding keeps the geometry, and never goes below the size asked for") {
  const std::string bytes = jpeg_of(blotchy_image({203, 261}), {1, 1, 95});
  const Dataset whole = from_tensors({{"image", bytes}}).repeat(6).decode_image("image");
  const auto difference_at = [&](std::int64_t side) {
    RandomResizedCropOptions options{.height = side, .width = side, .min_area = 0.5};
    const Rows exact = read_rows(whole.random_resized_crop("image", options).batch(6));
    options.allow_reduced_decoding = true;
    const Dataset reduced = whole.random_resized_crop("image", options);
    check_dataset(reduced);
    return largest_difference(read_rows(reduced.batch(6)).at(0)[0], exact.at(0)[0]);
  };
  for (const int side : {14, 30, 60}) {
    CAPTURE(side);
    CHECK(difference_at(side) > 0);
    CHECK(difference_at(side) <= 12);
  }
  CHECK(difference_at(102) == 0);

  const Dataset file = from_tensors({{"image", jpeg_of(blotchy_image({64, 80}))}});
  const Dataset small =
      file.decode_image("image").resize("image", {.height = 8, .allow_reduced_decoding = true});
  CHECK(read_rows(small).at(0)[0] ==
        read_with_libjpeg(read_rows(file).at(0)[0].item<std::string>(), 8));
}

TEST_CASE("cropping while decoding draws the same crops, and still notices a cut file") {
  const std::string bytes = jpeg_of(noise_image({75, 101, 3}));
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

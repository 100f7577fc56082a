#include "recordtool/convert/make_record.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/record.hpp>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "lib/io/source_file.hpp"
#include "recordtool/file_names.hpp"
#include "recordtool/unicode.hpp"
#include "tiff/tiff.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t max_image_bytes = 500'000'000;
constexpr std::int64_t max_transcription_bytes = 1'000'000;

// TensorFlow decodes to less than 2^29 bytes, which this many pixels of RGBA stay below.
constexpr std::int64_t max_image_pixels = 130'000'000;

std::string doubt_about(const std::string& text) {
  if (text.empty()) return "the transcription is empty";
  if (text.find('\n') != std::string::npos) return "the transcription has more than one line";
  return "";
}

void set_image(std::string bytes, std::int64_t height, Example& example) {
  thread_local Tensor pixels;
  if (tiff::is_tiff(bytes)) bytes = tiff::to_png(bytes, max_image_pixels);
  if (!bytes.empty() && !image::format_of(bytes)) {
    throw Error(fmt::format("the image is not PNG, JPEG or TIFF: it starts with {}.",
                            in_quotes(bytes, 12)));
  }
  image::decode(bytes, {.pixel_limit = max_image_pixels}, pixels);
  image::Size size = image::size_of_image(pixels.shape());
  if (height > 0 && height != size.height) {
    // Scaling would let the colour of transparent pixels bleed in, so alpha goes first.
    const auto channels = static_cast<int>(pixels.shape()[2]);
    if (channels % 2 == 0) image::decode(bytes, {.channels = channels - 1}, pixels);
    const image::Box whole{.size = size};
    size = {height, image::scale_side(size.width, size.height, height)};
    image::check_pixel_count(size, max_image_pixels);
    thread_local Tensor scaled;
    image::resize(pixels, whole, size, true, scaled);
    bytes = image::encode_png(scaled);
  }
  example.set("image/format", image::name_of(*image::format_of(bytes)));
  example.set("image/height", size.height);
  example.set("image/width", size.width);
  example.set("image/encoded", std::move(bytes));
}

}  // namespace

std::string read_whole(const std::string& path, std::int64_t limit) {
  const auto file = SourceFile(path).open();
  if (file->size() > limit) {
    throw Error(
        fmt::format("it has {}, and the limit is {}.", as_size(file->size()), as_size(limit)));
  }
  return read_part(*file, 0, file->size());
}

MadeRecord make_record(const Sample& sample, const ConvertOptions& options) {
  const std::filesystem::path folder = options.input;
  const std::string* file = &sample.image;
  try {
    Example example;
    example.set("image/filename", composed(sample.image));
    set_image(read_whole(folder / *file, max_image_bytes), options.height, example);
    if (sample.class_number >= 0) {
      example.set("image/class/label", sample.class_number).set("image/class/text", sample.label);
      return {example.serialize()};
    }
    std::string text = sample.label;
    if (!sample.transcription.empty()) {
      file = &sample.transcription;
      const std::string bytes = read_whole(folder / *file, max_transcription_bytes);
      text = composed(trimmed(decode_text(bytes, options.encoding)));
    } else if (text.empty()) {
      return {example.serialize()};
    }
    return {example.set("image/text", text).serialize(), {*file, doubt_about(text)}};
  } catch (const Error& error) {
    return {.remark = {*file, error.reason()}};
  }
}

}  // namespace headrace::recordtool

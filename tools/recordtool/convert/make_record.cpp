#include "recordtool/convert/make_record.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/record.hpp>
#include <utility>

#include "lib/file.hpp"
#include "lib/image/codec.hpp"
#include "lib/image/resize.hpp"
#include "lib/text.hpp"
#include "recordtool/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t max_image_bytes = 500'000'000;
constexpr std::int64_t max_transcription_bytes = 1'000'000;

std::string read_whole(const std::string& folder, const std::string& name, std::int64_t limit) {
  const auto file = open_file((std::filesystem::path(folder) / name).string());
  if (file->size() > limit) {
    throw Error(
        fmt::format("it has {}, and the limit is {}.", as_size(file->size()), as_size(limit)));
  }
  return read_part(*file, 0, file->size());
}

// Takes away what editors add: a byte-order mark, carriage returns, and blank space at both ends.
std::string without_editor_marks(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view blank = " \t\r\n";
  while (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text = text.substr(0, text.find_last_not_of(blank) + 1);
  text.remove_prefix(std::min(text.find_first_not_of(blank), text.size()));
  std::string clean;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!text.substr(i).starts_with("\r\n")) clean += text[i] == '\r' ? '\n' : text[i];
  }
  return clean;
}

std::string decode_transcription(std::string bytes, const std::string& encoding) {
  std::optional<std::string> text = to_utf8(std::move(bytes), encoding);
  if (text) text = to_nfc(without_editor_marks(*text));
  // UTF-16 without a byte-order mark passes for UTF-8, but for its zeros.
  if (!text || text->find('\0') != std::string::npos) {
    throw Error(
        fmt::format("it is not {} text. Name its encoding with --encoding, such as "
                    "windows-1252 or UTF-16.",
                    printable(encoding)));
  }
  return *std::move(text);
}

std::string doubt_about(const std::string& text) {
  if (text.empty()) return "the transcription is empty";
  if (text.find('\n') != std::string::npos) return "the transcription has more than one line";
  return "";
}

void set_image(std::string bytes, std::int64_t height, Example& example) {
  thread_local Tensor pixels;
  image::decode(bytes, {}, pixels);
  image::Size size = image::size_of_image(pixels.shape());
  if (height > 0 && height != size.height) {
    // Scaling would let the colour of transparent pixels bleed in, so alpha goes first.
    const auto channels = static_cast<int>(pixels.shape()[2]);
    if (channels % 2 == 0) image::decode(bytes, {.channels = channels - 1}, pixels);
    const image::Box whole{.size = size};
    size = {height, image::scale_side(size.width, size.height, height)};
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

MadeRecord make_record(const Sample& sample, const ConvertOptions& options) {
  const std::string* file = &sample.image;
  try {
    Example example;
    example.set("image/filename", to_nfc(sample.image).value_or(sample.image));
    set_image(read_whole(options.input, *file, max_image_bytes), options.height, example);

    file = &sample.transcription;
    const std::string text = decode_transcription(
        read_whole(options.input, *file, max_transcription_bytes), options.encoding);
    example.set("image/text", text);
    return {example.serialize(), {*file, doubt_about(text)}};
  } catch (const Error& error) {
    return {.remark = {*file, error.reason()}};
  }
}

}  // namespace headrace::recordtool

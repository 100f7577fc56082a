#include "recordtool/convert/make_record.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <headrace/error.hpp>
#include <headrace/record.hpp>
#include <utility>

#include "lib/base/text.hpp"
#include "lib/image/codec.hpp"
#include "lib/io/source_file.hpp"
#include "recordtool/convert/stored_image.hpp"
#include "recordtool/text/text_file.hpp"
#include "unicode/unicode.hpp"

namespace headrace::recordtool {
namespace {

constexpr std::int64_t max_image_bytes = 500'000'000;
constexpr std::int64_t max_transcription_bytes = 1'000'000;

std::string doubt_about(const std::string& text) {
  if (text.empty()) return "the transcription is empty";
  if (text.find('\n') != std::string::npos) return "the transcription has more than one line";
  return "";
}

void set_image(std::string bytes, const ImageScaling& scaling, Example& example) {
  StoredImage stored = image_to_store(std::move(bytes), scaling);
  example.set("image/format", image::name_of(*image::format_of(stored.bytes)));
  example.set("image/height", stored.size.height);
  example.set("image/width", stored.size.width);
  example.set("image/encoded", std::move(stored.bytes));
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

MadeRecord make_record(const Sample& sample, const ConvertOptions& options, const File* spool) {
  const std::filesystem::path folder = options.input;
  const std::string* file = &sample.image;
  try {
    Example example;
    example.set("image/filename", composed(sample.image));
    set_image(sample.page_image.empty()
                  ? read_whole(folder / *file, max_image_bytes)
                  : read_part(*spool, sample.offset_in_spool, sample.image_bytes),
              options.scaling, example);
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

#include "ocr/data/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ocr/model/label.hpp"
#include "ocr/model/read_file.hpp"
#include "terminal/text.hpp"
#include "tiff/tiff.hpp"

namespace headrace::ocr {
namespace {

constexpr const char* name_key = "image/filename";
constexpr std::uintmax_t max_image_bytes = 256U << 20U;

/// decode_image() would refuse these too, but it does not know of TIFF.
void refuse_unknown_format(std::string_view bytes) {
  const bool known =
      bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff") || tiff::is_tiff(bytes);
  if (known || bytes.empty()) return;
  throw DataError(
      fmt::format("the image is not PNG, JPEG or TIFF: it starts with {}.", in_quotes(bytes, 12)));
}

void replace_tiff_with_png(Element& line) {
  const auto& bytes = line["image"].item<std::string>();
  refuse_unknown_format(bytes);
  try {
    if (tiff::is_tiff(bytes)) line.set("image", tiff::to_png(bytes));
  } catch (const Error& error) {
    throw DataError(error.reason());
  }
}

Dataset with_grey_images(const Dataset& lines) {
  if (lines.schema().known() && lines.schema()["image"].dtype != DType::string) return lines;
  return lines.map(replace_tiff_with_png).decode_image("image", {.channels = 1});
}

/// Notes the image's width before it is scaled.
void measure_image(Element& line) {
  const Shape shape = line["image"].shape();
  line.set("ruler", Tensor(std::array<float, 3>{0, 0, static_cast<float>(shape[1])}));
  if (shape[1] <= max_aspect_ratio * shape[0]) return;
  throw DataError(fmt::format(
      "{} is {} pixels wide and {} high, and a line may be at most {} times as wide as it is high.",
      line["name"].item<std::string>(), shape[1], shape[0], max_aspect_ratio));
}

/// Twice the frames' height keeps the text sharp even where margins take half of the image.
ResizeOptions working_size(const Framing& framing) {
  if (framing.width > 0) return {.height = framing.height, .width = framing.width};
  return {.height = std::int64_t{2} * framing.height};
}

void replace_image_with_frames(Element& line, const Framing& framing, Distortion distortion) {
  const Tensor& image = line["image"];
  const InkLine ink(image.values<std::uint8_t>(), image.shape()[0]);
  // Stretching never decides whether a line can be learnt.
  if (ink.frame_count(framing, std::min(distortion.stretch, 1.0F)) <
      frames_needed(line["text"].values<std::int32_t>())) {
    distortion.stretch = 1;
  }
  Tensor frames(DType::float32, {ink.frame_count(framing, distortion.stretch), framing.features()});
  ink.write_frames(framing, distortion, frames.values<float>());
  const std::span<float> ruler = line["ruler"].values<float>();
  ruler[0] = ruler[2] * ink.frame_start(framing, 0);
  ruler[1] = ruler[2] * ink.frame_start(framing, 1) - ruler[0];
  line.erase("image");
  line.set("frames", std::move(frames));
}

std::string name_of_record(const Element& line) {
  const auto& name = line[name_key].item<std::string>();
  if (!name.empty()) return name;
  return fmt::format("{}, record {}", line.origin().file, line.origin().record);
}

}  // namespace

Dataset transcribed_lines(const Dataset& records, const RecordKeys& keys) {
  const auto rename = [keys](Element& line) {
    std::string name = name_of_record(line);
    Tensor image = std::move(line[keys.image]);
    Tensor text = std::move(line[keys.text]);
    for (const std::string& key : {std::string(name_key), keys.image, keys.text}) line.erase(key);
    line.set("name", std::move(name));
    line.set("image", std::move(image));
    line.set("text", std::move(text));
  };
  return records
      .parse_example({{name_key, fixed<std::string>({}, "")},
                      {keys.image, fixed<std::string>()},
                      {keys.text, fixed<std::string>()}})
      .map(rename)
      .unicode_decode("text", {.nfc = true});
}

Dataset image_files(const std::vector<std::string>& paths) {
  return from_tensor_slices(Element{{"name", Tensor(paths)}}).map([](Element& line) {
    try {
      line.set("image", read_whole_file(line["name"].item<std::string>(), max_image_bytes));
    } catch (const std::runtime_error& error) {
      throw DataError(error.what());
    }
    line.set("text", Tensor(DType::int32, {0}));
  });
}

Dataset image_records(const Dataset& records, const std::string& key) {
  const auto rename = [key](Element& line) {
    std::string name = name_of_record(line);
    Tensor image = std::move(line[key]);
    line.erase(name_key);
    line.erase(key);
    line.set("name", std::move(name));
    line.set("image", std::move(image));
    line.set("text", Tensor(DType::int32, {0}));
  };
  return records
      .parse_example({{name_key, fixed<std::string>({}, "")}, {key, fixed<std::string>()}})
      .map(rename);
}

Dataset framed(const Dataset& lines, const Framing& framing, bool distort) {
  const auto frame = [=](Element& line, Random& random) {
    replace_image_with_frames(line, framing, distort ? Distortion::light(random) : Distortion());
  };
  const Schema schema{{"name", DType::string},
                      {"text", DType::int32, {Shape::varies}},
                      {"ruler", DType::float32, {3}},
                      {"frames", DType::float32, {Shape::varies, framing.features()}}};
  return with_grey_images(lines)
      .map(measure_image)
      .resize("image", working_size(framing))
      .map(frame, {.schema = schema});
}

Dataset training_batches(const Dataset& lines, const Model& model, std::int64_t shuffle_buffer,
                         std::int64_t batch_size, bool distort, const Rank& rank) {
  const std::vector<std::int32_t> alphabet(model.alphabet.begin(), model.alphabet.end());
  // A lone rank shards too, so that its position suits any number of ranks.
  const Dataset own = lines.shuffle(shuffle_buffer)
                          .repeat()
                          .shard_by_rank(rank, Remainder::keep, {.global_batch_size = batch_size});
  return framed(own, model.framing, distort)
      .lookup("text", Tensor(alphabet))
      .rename("text", "label")
      .select({"frames", "label"})
      .padded_batch(rank.share_of(batch_size, Remainder::keep))
      .prefetch();
}

Batch as_batch(const Element& batch) {
  Batch view{.frames = batch["frames"].values<float>(),
             .frame_counts = batch["frames_length"].values<std::int64_t>()};
  if (batch.contains("label")) {
    view.labels = batch["label"].values<std::int64_t>();
    view.label_lengths = batch["label_length"].values<std::int64_t>();
  }
  return view;
}

std::u32string as_text(std::span<const std::int32_t> code_points) {
  return {code_points.begin(), code_points.end()};
}

}  // namespace headrace::ocr

#include "ocr/data/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "ocr/data/mask.hpp"
#include "ocr/data/neighbours.hpp"
#include "ocr/data/transparency.hpp"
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

void prepare_to_decode(Element& line) {
  std::string& bytes = line["image"].values<std::string>().front();
  refuse_unknown_format(bytes);
  try {
    if (tiff::is_tiff(bytes)) bytes = tiff::to_png(bytes);
  } catch (const Error& error) {
    throw DataError(error.reason());
  }
  if (auto darkened = with_light_letters_darkened(bytes)) bytes = std::move(*darkened);
}

Dataset with_grey_images(const Dataset& lines) {
  if (lines.schema().known() && lines.schema()["image"].dtype != DType::string) return lines;
  return lines.map(prepare_to_decode).decode_image("image", {.channels = 1});
}

void check_aspect_ratio(const Cutout& image, const std::string& name) {
  if (image.width() <= max_aspect_ratio * image.height()) return;
  throw DataError(fmt::format(
      "{} is {} pixels wide and {} high, and a line may be at most {} times as wide as it is high.",
      name, image.width(), image.height(), max_aspect_ratio));
}

bool has_one_line(Cutout copy) { return isolate_line(copy); }

/// Until the frames are made, the ruler holds the line's left edge and width, and the image's
/// width.
void cut_out_line(Element& line, const Framing& framing) {
  Cutout image(std::move(line["image"]));
  const auto whole_width = static_cast<float>(image.width());
  remove_mask(image);
  // At a fixed width, the network has learnt where the text lies in the whole image.
  const bool is_line = framing.width == 0 ? isolate_line(image) : has_one_line(image);
  check_aspect_ratio(image, line["name"].item<std::string>());
  const float width = is_line ? static_cast<float>(image.width()) : 0;
  line.set("ruler", Tensor(std::array{static_cast<float>(image.left()), width, whole_width}));
  line.set("image", std::move(image).pixels());
}

/// Twice the frames' height keeps the text sharp even where margins take half of the image.
ResizeOptions working_size(const Framing& framing) {
  if (framing.width > 0) return {.height = framing.height, .width = framing.width};
  return {.height = std::int64_t{2} * framing.height};
}

Tensor frames_of(Element& line, const Framing& framing, Distortion distortion) {
  if (shows_several_lines(line)) return {DType::float32, {1, framing.features()}};
  const Tensor& image = line["image"];
  const InkLine ink(image.values<std::uint8_t>(), image.shape()[0]);
  // A distortion never decides whether a line can be learnt.
  if (ink.frame_count(framing, {.stretch = std::min(distortion.stretch, 1.0F)}) <
      frames_needed(line["text"].values<std::int32_t>())) {
    distortion.stretch = 1;
    distortion.margin = 0;
  }
  Tensor frames(DType::float32, {ink.frame_count(framing, distortion), framing.features()});
  ink.write_frames(framing, distortion, frames.values<float>());
  const std::span<float> ruler = line["ruler"].values<float>();
  const float start = ruler[1] * ink.frame_start(framing, 0);
  ruler[0] += start;
  ruler[1] = ruler[1] * ink.frame_start(framing, 1) - start;
  return frames;
}

/// Stored checkpoints resume only these very ops, with this schema, so new work goes inside them.
Dataset framed_after(const Dataset& lines, const Framing& framing,
                     const std::function<Distortion(Element&, Random&)>& prepare) {
  const auto frame = [=](Element& line, Random& random) {
    Tensor frames = frames_of(line, framing, prepare(line, random));
    line.erase("image");
    line.set("frames", std::move(frames));
  };
  const Schema schema{{"name", DType::string},
                      {"text", DType::int32, {Shape::varies}},
                      {"ruler", DType::float32, {3}},
                      {"frames", DType::float32, {Shape::varies, framing.features()}}};
  return with_grey_images(lines)
      .map([framing](Element& line) { cut_out_line(line, framing); })
      .resize("image", working_size(framing))
      .map(frame, {.schema = schema});
}

Tensor as_code_points(std::u32string_view text) {
  return Tensor(std::vector<std::int32_t>(text.begin(), text.end()));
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
  return framed_after(lines, framing, [distort](Element& /*line*/, Random& random) {
    return distort ? Distortion::light(random) : Distortion();
  });
}

bool shows_several_lines(const Element& line) { return line["ruler"].values<float>()[1] == 0; }

Dataset refusing_pages(const Dataset& lines) {
  return lines.map([](Element& line) {
    if (shows_several_lines(line)) throw DataError(several_lines_reason);
  });
}

Dataset training_batches(const Dataset& lines, const Model& model, std::int64_t shuffle_buffer,
                         std::int64_t batch_size, bool distort, const Rank& rank) {
  const auto prepare = [=](Element& line, Random& random) {
    const std::u32string text = as_text(line["text"].values<std::int32_t>());
    line.set("text", as_code_points(model.in_frame_order(text)));
    return distort ? Distortion::light(random) : Distortion();
  };
  // A lone rank shards too, so that its position suits any number of ranks.
  const Dataset own = lines.shuffle(shuffle_buffer)
                          .repeat()
                          .shard_by_rank(rank, Remainder::keep, {.global_batch_size = batch_size});
  return framed_after(own, model.framing, prepare)
      .lookup("text", as_code_points(model.alphabet))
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

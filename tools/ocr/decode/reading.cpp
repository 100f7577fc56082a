#include "ocr/decode/reading.hpp"

#include <algorithm>
#include <utility>

#include "ocr/cpu/team.hpp"
#include "ocr/data/lines.hpp"
#include "unicode/unicode.hpp"

namespace headrace::ocr {
namespace {

constexpr std::size_t most_batch_lines = 32;
constexpr std::size_t most_batch_frames = 8192;  // With padding. A longer line goes alone.

/// Gathers framed lines, and reads them a batch at a time. Unlike padded_batch(), it can be made to
/// give up a part of a batch when the pipeline fails.
class BatchReader {
 public:
  BatchReader(Backend& backend, const Model& model, const ReadingOptions& options,
              const std::function<void(const Reading&)>& use)
      : backend_(backend),
        model_(model),
        needs_scores_(options.details || model.beam_width > 1),
        use_(use),
        team_(needs_scores_ ? options.threads : 1) {}

  void add(Element line) {
    const auto frames = static_cast<std::size_t>(line["frames"].shape()[0]);
    if (std::max(longest_, frames) * (lines_.size() + 1) > most_batch_frames) flush();
    longest_ = std::max(longest_, frames);
    frame_counts_.push_back(static_cast<std::int64_t>(frames));
    lines_.push_back(std::move(line));
    if (lines_.size() == most_batch_lines) flush();
  }

  void flush() {
    if (lines_.empty()) return;
    std::vector<Reading> readings = needs_scores_ ? read_from_scores() : read_greedily();
    for (std::size_t line = 0; line < readings.size(); ++line) {
      if (shows_several_lines(lines_[line])) readings[line] = {.several_lines = true};
      readings[line].name = lines_[line]["name"].item<std::string>();
      readings[line].truth = as_text(lines_[line]["text"].values<std::int32_t>());
      use_(readings[line]);
    }
    lines_.clear();
    frame_counts_.clear();
    longest_ = 0;
  }

 private:
  Batch padded() {
    const std::size_t line_size = longest_ * model_.framing.features();
    frames_.resize(lines_.size() * line_size);
    for (std::size_t line = 0; line < lines_.size(); ++line) {
      std::ranges::copy(lines_[line]["frames"].values<float>(), &frames_[line * line_size]);
    }
    return {.frames = frames_, .frame_counts = frame_counts_};
  }

  /// A GPU does all of this itself, and sends back only the classes.
  std::vector<Reading> read_greedily() {
    std::vector<Reading> readings;
    for (const std::vector<std::int64_t>& classes : backend_.read(padded())) {
      readings.push_back({.text = model_.spell(classes)});
    }
    return readings;
  }

  std::vector<Reading> read_from_scores() {
    const std::vector<float> scores = backend_.logits(padded());
    const std::size_t classes = model_.alphabet.size() + 1;
    std::vector<Reading> readings(lines_.size());
    team_.run(lines_.size(), [&](std::size_t line) {
      const auto own =
          std::span(scores).subspan(line * longest_ * classes, frame_counts_[line] * classes);
      readings[line].details = transcribe(model_, own, ruler_of(lines_[line]));
      readings[line].text = from_utf8(readings[line].details.text).value_or(U"");
    });
    return readings;
  }

  Backend& backend_;
  const Model& model_;
  bool needs_scores_;
  const std::function<void(const Reading&)>& use_;
  std::vector<Element> lines_;
  std::vector<std::int64_t> frame_counts_;
  std::size_t longest_ = 0;
  std::vector<float> frames_;
  cpu::Team team_;
};

}  // namespace

void read_lines(Backend& backend, const Model& model, const Dataset& lines,
                const ReadingOptions& options, const std::function<void(const Reading&)>& use) {
  Dataset frames = framed(lines, model.framing);
  if (options.on_error) {
    frames = refusing_pages(frames).ignore_errors(
        {.max_errors = INT64_MAX, .on_error = options.on_error});
  }
  Pipeline run = frames.prefetch(most_batch_lines).iterate({.threads = options.threads});
  BatchReader reader(backend, model, options, use);
  const auto fetch = [&](Element& line) {
    try {
      return run.next(line);
    } catch (const Error&) {
      reader.flush();
      throw;
    }
  };
  for (Element line; fetch(line);) reader.add(std::exchange(line, {}));
  reader.flush();
}

Ruler ruler_of(const Element& line) {
  const auto values = line["ruler"].values<float>();
  return {.start = values[0], .step = values[1], .width = values[2]};
}

}  // namespace headrace::ocr

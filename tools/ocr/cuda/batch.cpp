#include "ocr/cuda/batch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/error.hpp>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "ocr/cuda/kernels/ctc.hpp"
#include "ocr/model/label.hpp"

namespace headrace::ocr {
namespace {

// Kernels count rows in an int. A GPU's memory runs out long before this.
constexpr std::size_t most_padded_frames = std::size_t{1} << 29U;

std::span<const std::int64_t> checked_label(const Batch& batch, std::size_t place, int classes) {
  const auto length = static_cast<std::size_t>(batch.label_lengths[place]);
  if (length > batch.max_label()) throw std::invalid_argument("A label is longer than its batch.");
  const auto label = batch.labels.subspan(place * batch.max_label(), length);
  if (std::ranges::any_of(label, [&](auto id) { return id < 0 || id >= classes - 1; })) {
    throw std::invalid_argument("A label holds a class outside the alphabet.");
  }
  return label;
}

void append_letters(std::span<const std::int64_t> label, std::vector<gpu::Letter>& letters) {
  if (label.size() > gpu::longest_label) {
    throw Error(fmt::format(
        "A label has {} characters, and the GPU takes at most {}. Split that line, or use "
        "--device cpu.",
        label.size(), gpu::longest_label));
  }
  const std::size_t first = letters.size();
  std::unordered_map<std::int64_t, int> latest;
  for (int place = 0; place < std::ssize(label); ++place) {
    const auto [entry, is_new] = latest.try_emplace(label[place], place);
    if (!is_new) letters[first + std::exchange(entry->second, place)].next_of_class = place;
    letters.push_back({.symbol = static_cast<int>(label[place]), .first_of_class = is_new});
  }
}

}  // namespace

LineTable::LineTable(const Batch& batch, const Architecture& architecture, bool labelled) {
  if (labelled && batch.label_lengths.size() != batch.lines()) {
    throw std::invalid_argument("Training needs a label for each line.");
  }
  if (batch.frames.size() / architecture.features > most_padded_frames) {
    throw Error("A batch has too many frames for the GPU. Use a smaller batch.");
  }
  for (std::size_t place = 0; place < batch.lines(); ++place) {
    auto frames = static_cast<std::size_t>(batch.frame_counts[place]);
    if (frames > batch.max_frames(architecture.features)) {
      throw std::invalid_argument("A line is longer than its batch.");
    }
    std::span<const std::int64_t> label;
    if (labelled) label = checked_label(batch, place, architecture.classes);
    if (std::cmp_less(frames, frames_needed(label))) {
      ++infeasible_lines;
      frames = 0;
      label = {};
    }
    const gpu::Line line{.first_row = sizes.rows,
                         .frames = static_cast<int>(frames),
                         .first_letter = static_cast<int>(letters.size()),
                         .letters = static_cast<int>(label.size())};
    lines.push_back(line);
    append_letters(label, letters);
    ++sizes.count;
    sizes.rows += line.frames;
    sizes.most_frames = std::max(sizes.most_frames, line.frames);
    sizes.most_letters = std::max(sizes.most_letters, line.letters);
  }
}

}  // namespace headrace::ocr

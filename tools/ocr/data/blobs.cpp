#include "ocr/data/blobs.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cstdlib>
#include <numeric>
#include <span>

#include "ocr/data/ink.hpp"

namespace headrace::ocr {
namespace {

/// Returns how many it has added.
int add_runs(std::span<const std::uint8_t> row, int y, const std::array<std::uint8_t, 256>& ink,
             std::vector<InkRun>& runs) {
  const auto is_solid = [&](std::uint8_t level) { return solid(ink[level]) != 0; };
  int count = 0;
  for (auto end = row.begin();; ++count) {
    const auto first = std::find_if(end, row.end(), is_solid);
    if (first == row.end()) return count;
    end = std::find_if_not(first, row.end(), is_solid);
    runs.push_back({y, static_cast<int>(first - row.begin()), static_cast<int>(end - row.begin())});
  }
}

int level_y(const InkRun& run, int rise, int width) {
  const float along = static_cast<float>(run.first + run.end) / static_cast<float>(2 * width);
  return run.y +
         static_cast<int>(static_cast<float>(std::abs(rise)) * (rise > 0 ? along : 1 - along));
}

/// That which gathers the ink in the fewest rows. A fit through all of it would be drawn off by
/// other lines.
int find_rise(std::span<const InkRun> runs, int width, int height) {
  constexpr int steps = 8;
  const int steepest = std::min(height * 3 / 4, width / 12);
  int best = 0;
  double sharpest = 0;
  for (int step = -steps; step <= steps; ++step) {
    const int rise = steepest * step / steps;
    std::vector<int> rows(height + std::abs(rise));
    for (const InkRun& run : runs) rows[level_y(run, rise, width)] += run.length();
    const double sharpness = std::accumulate(
        rows.begin(), rows.end(), 0.0, [](double sum, double ink) { return sum + ink * ink; });
    if (sharpness > sharpest) best = rise;
    sharpest = std::max(sharpest, sharpness);
  }
  return best;
}

std::vector<Blob> join_runs(std::span<InkRun> runs, int height) {
  boost::disjoint_sets_with_storage<> sets(runs.size());
  for (std::size_t upper = 0, lower = 0; lower < runs.size();) {
    const InkRun& above = runs[upper];
    const InkRun& run = runs[lower];
    if (above.y + 1 == run.y && above.first <= run.end && run.first <= above.end)
      sets.union_set(upper, lower);
    ++(std::pair(above.y + 1, above.end) < std::pair(run.y, run.end) ? upper : lower);
  }
  std::vector<Blob> blobs;
  std::vector<int> numbers(runs.size(), -1);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    int& number = numbers[sets.find_set(i)];
    if (number < 0) {
      number = static_cast<int>(blobs.size());
      blobs.emplace_back();
    }
    InkRun& run = runs[i];
    run.blob = number;
    Blob& blob = blobs[number];
    blob = {.top = std::min(blob.top, run.level_y),
            .bottom = std::max(blob.bottom, run.level_y),
            .cut = blob.cut || run.y == 0 || run.y == height - 1};
  }
  return blobs;
}

}  // namespace

Blobs::Blobs(const Cutout& image) : ink(ink_by_level(image.all())) {
  for (int y = 0; y < image.height(); ++y) {
    most_runs = std::max(most_runs, add_runs(image.row(y), y, ink, runs));
  }
  const int signed_rise = find_rise(runs, image.width(), image.height());
  rise = std::abs(signed_rise);
  level_rows = image.height() + rise;
  for (InkRun& run : runs) {
    run.level_y = level_y(run, signed_rise, image.width());
    top_ink += run.y == 0 ? run.length() : 0;
    bottom_ink += run.y == image.height() - 1 ? run.length() : 0;
  }
  blobs = join_runs(runs, image.height());
}

}  // namespace headrace::ocr

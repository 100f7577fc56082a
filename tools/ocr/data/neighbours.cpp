#include "ocr/data/neighbours.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include "ocr/data/blobs.hpp"
#include "ocr/data/ink.hpp"

namespace headrace::ocr {
namespace {

constexpr int fewest_strokes = 5;   // Across a row. With fewer, a letter's parts pass for lines.
constexpr int smallest_letter = 5;  // In pixels.
constexpr std::size_t most_valleys = 50;

constexpr auto any_run = [](const InkRun& /*run*/) { return true; };

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// This finds the pages whose lines do not show in a profile, for their columns or pictures.
bool letters_fill_a_page(const Blobs& ink) {
  std::vector<double> heights(ink.level_rows + 1);
  for (const Blob& blob : ink.blobs) heights[blob.height()] += blob.height();
  const auto usual = static_cast<int>(quantile(heights, 0.5));
  std::vector<double> letters(ink.level_rows);
  for (const Blob& blob : ink.blobs) {
    if (blob.height() >= usual && blob.height() <= 3 * usual) ++letters[blob.middle()];
  }
  return usual >= smallest_letter && sum_of(letters) >= 50 &&
         quantile(letters, 0.8) - quantile(letters, 0.2) > static_cast<float>(10 * usual);
}

/// The rows between two valleys of the ink's profile: a line, a sliver of one, or some accents.
struct Hump {
  Hump(std::span<const double> profile, int first_row, int end_row) : top(first_row), end(end_row) {
    const auto rows = profile.subspan(top, end - top);
    ink = sum_of(rows);
    peak = std::ranges::max(rows);
    middle = top + static_cast<int>(quantile(rows, 0.5));
    body = quantile(rows, 0.85) - quantile(rows, 0.15);
  }

  bool is_line_like(const Hump& line) const {
    return body > 0.6 * line.body && ink > 0.3 * line.ink;
  }

  int top;
  int end;
  double ink;
  double peak;
  int middle;
  float body;  // The height of the bulk of its ink.
};

/// The rows at which the profile is low, and under half of what it reaches on both sides.
std::vector<int> valleys_of(std::span<const double> profile) {
  const double highest = std::ranges::max(profile);
  std::vector<int> valleys;
  double peak = 0;
  int lowest = 0;  // Since the peak, like the next.
  int last_lowest = 0;
  for (int y = 0; y < std::ssize(profile); ++y) {
    const double bar = 2 * profile[lowest] + 0.02 * highest;
    const bool is_valley = peak > bar && profile[y] > bar && profile[lowest] < 0.2 * highest;
    if (is_valley) valleys.push_back((lowest + last_lowest + 1) / 2);
    if (is_valley || profile[y] > peak) peak = profile[lowest = y];
    if (profile[y] < profile[lowest]) lowest = y;
    if (profile[y] == profile[lowest]) last_lowest = y;
  }
  return valleys;
}

/// The share of a hump's ink that is in the blobs that `chosen` accepts.
double share_in_blobs(const Blobs& ink, const Hump& hump, const auto& chosen) {
  // A run's level row is its own, or below it by no more than the rise.
  const auto first = std::ranges::lower_bound(ink.runs, hump.top - ink.rise, {}, &InkRun::y);
  double sum = 0;
  for (auto run = first; run != ink.runs.end() && run->y < hump.end; ++run) {
    if (run->level_y >= hump.top && run->level_y < hump.end && chosen(ink.blobs[run->blob]))
      sum += run->length();
  }
  return sum / hump.ink;
}

double share_cut(const Blobs& ink, const Hump& hump) {
  return share_in_blobs(ink, hump, [](const Blob& blob) { return blob.cut; });
}

/// From the top. The bars of an E make humps too, but those are joined by its stem.
std::vector<Hump> humps_of(const Blobs& ink, std::span<const double> profile,
                           std::vector<int> ends) {
  ends.push_back(ink.level_rows);
  std::vector<Hump> humps{{profile, 0, ends.front()}};
  for (const int end : std::span(ends).subspan(1)) {
    const Hump upper = humps.back();
    const Hump lower(profile, upper.end, end);
    const auto joins = [&](const Blob& blob) { return blob.spans(upper.middle, lower.middle); };
    if (share_in_blobs(ink, upper.ink < lower.ink ? upper : lower, joins) > 0.2) {
      humps.back() = {profile, upper.top, end};
    } else {
      humps.push_back(lower);
    }
  }
  return humps;
}

/// Null if none stands out.
const Hump* choose_line(const Blobs& ink, std::span<const Hump> humps) {
  const Hump& largest =
      *std::ranges::max_element(humps, {}, [](const Hump& hump) { return hump.ink * hump.body; });
  std::vector<const Hump*> lines;
  for (const Hump& hump : humps) {
    if (hump.is_line_like(largest)) lines.push_back(&hump);
  }
  const auto off_centre = [&](const Hump* hump) {
    return std::abs(2 * hump->middle - ink.level_rows);
  };
  std::ranges::sort(lines, {}, off_centre);
  if (lines.size() == 1 || largest.body < smallest_letter) return lines[0];
  // A loose box cuts through the lines around the one that it is for.
  const auto count_whole = [&](double most_cut) {
    return std::ranges::count_if(
        lines, [&](const Hump* hump) { return share_cut(ink, *hump) <= most_cut; });
  };
  const bool two_alike = off_centre(lines[0]) > 0.6 * off_centre(lines[1]) && count_whole(0.5) > 1;
  const bool paragraph = count_whole(0.5) > 3 || (lines.size() == 3 && count_whole(0.02) == 3);
  return two_alike || paragraph ? nullptr : lines[0];
}

/// A line, and the nearest humps above and below that are no part of it.
class Neighbourhood {
 public:
  Neighbourhood(const Blobs& ink, std::span<const Hump> humps, const Hump& line)
      : ink_(ink), line_(line) {
    for (const Hump& hump : humps) {
      if (&hump == &line || !is_foreign(hump)) continue;
      if (hump.top < line.top) above_ = &hump;
      if (hump.top > line.top && below_ == nullptr) below_ = &hump;
    }
  }

  /// Letters stay whole, unless they touch those of another line.
  bool is_own(const InkRun& run) const {
    const Blob& blob = ink_.blobs[run.blob];
    const int reach = static_cast<int>(line_.body / 2);
    if (!blob.spans(line_.middle + reach, line_.middle - reach)) {
      const int clear = static_cast<int>(1.3F * line_.body);
      const bool is_sliver = blob.cut && !blob.spans(line_.middle + clear, line_.middle - clear);
      return is_between(blob.middle()) && !is_sliver;
    }
    const bool touches = (above_ != nullptr && blob.top <= above_->middle) ||
                         (below_ != nullptr && blob.bottom >= below_->middle);
    return !touches || is_between(run.level_y);
  }

 private:
  /// Accents lie near, and if they touch the image's edge, they do so with their tips.
  bool is_foreign(const Hump& hump) const {
    const float distance = static_cast<float>(std::abs(hump.middle - line_.middle)) / line_.body;
    if (distance > 5 || hump.is_line_like(line_)) return true;
    const int edge = hump.top < line_.top ? ink_.top_ink : ink_.bottom_ink;
    return distance > 1.5 && edge > 0.5 * hump.peak && share_cut(ink_, hump) > 0.5;
  }

  bool is_between(int y) const {
    return (above_ == nullptr || y >= above_->end) && (below_ == nullptr || y < below_->top);
  }

  const Blobs& ink_;
  const Hump& line_;
  const Hump* above_ = nullptr;
  const Hump* below_ = nullptr;
};

/// The median level that is not ink.
std::uint8_t paper_level(const Cutout& image, const Blobs& ink) {
  std::array<double, 256> counts{};
  for (const std::uint8_t level : image.all()) counts[level] += 1 - solid(ink.ink[level]);
  return static_cast<std::uint8_t>(quantile(counts, 0.5));
}

/// With the faint fringes of their strokes.
void erase_others(Cutout& image, const Blobs& ink, const Neighbourhood& line) {
  constexpr int fringe = 2;
  const std::uint8_t paper = paper_level(image, ink);
  for (const InkRun& run : ink.runs) {
    if (line.is_own(run)) continue;
    std::ranges::fill(image.row(run.y).subspan(run.first, run.length()), paper);
    const int first = std::max(run.first - fringe, 0);
    const int length = std::min(run.end + fringe, image.width()) - first;
    for (int y = std::max(run.y - fringe, 0); y <= std::min(run.y + fringe, image.height() - 1);
         ++y) {
      std::ranges::replace_if(
          image.row(y).subspan(first, length),
          [&](std::uint8_t level) { return solid(ink.ink[level]) == 0; }, paper);
    }
  }
}

void crop_to_line(Cutout& image, const Blobs& ink, const Neighbourhood& line, int height) {
  std::vector<double> rows(image.height());
  int left = image.width();
  int right = 0;
  for (const InkRun& run : ink.runs) {
    if (!line.is_own(run)) continue;
    rows[run.y] += run.length();
    left = std::min(left, run.first);
    right = std::max(right, run.end);
  }
  const int top = static_cast<int>(quantile(rows, 0.001)) - height / 12;
  const int bottom = static_cast<int>(quantile(rows, 0.999)) + 1 + height / 12;
  image.crop(std::max(left - height / 4, 0), std::max(top, 0),
             std::min(right + height / 4, image.width()), std::min(bottom, image.height()));
}

}  // namespace

bool isolate_line(Cutout& image) {
  const Blobs ink(image);
  if (ink.most_runs < fewest_strokes) return true;
  if (letters_fill_a_page(ink)) return false;
  const std::vector<double> profile = ink.profile(any_run);
  const std::vector<int> valleys = valleys_of(profile);
  if (valleys.size() > most_valleys) return false;
  const std::vector<Hump> humps = humps_of(ink, profile, valleys);
  const Hump* chosen = choose_line(ink, humps);
  // In a word or two of Korean or Chinese, the upper and lower halves look like two lines.
  if (chosen == nullptr) return ink.most_runs < 4 * fewest_strokes;

  const Neighbourhood line(ink, humps, *chosen);
  const std::vector<double> own = ink.profile([&](const InkRun& run) { return line.is_own(run); });
  if (sum_of(own) == 0) return true;
  const float height = band_height(own);
  const bool crowded = band_height(profile) > 1.25F * height;
  const bool small =
      height + static_cast<float>(ink.rise) < 0.45F * static_cast<float>(image.height());
  if (height < 2 * smallest_letter || !(crowded || small)) return true;
  erase_others(image, ink, line);
  crop_to_line(image, ink, line, static_cast<int>(height));
  return true;
}

}  // namespace headrace::ocr

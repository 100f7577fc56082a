#include "pages/outlines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "terminal/text.hpp"

namespace headrace::pages {
namespace {

constexpr std::int64_t max_points = 10'000;
constexpr double radians_in_degree = std::numbers::pi / 180;

Bounds bounds_when_turned(Points points, double degrees) {
  for (Point& point : points) point = turned(point, degrees);
  return bounds_of(points);
}

double middle_height(const Bounds& bounds) { return (bounds.least.y + bounds.most.y) / 2; }

bool has_baseline(const Line& line) {
  if (line.baseline.empty()) return false;
  const auto [least, most] = bounds_of(line.baseline);
  return most.x > least.x || most.y > least.y;
}

double turn_by_baseline(const Line& line) {
  const Point& start = line.baseline.front();
  const Point& end = line.baseline.back();
  const double turn = -std::atan2(end.y - start.y, end.x - start.x) / radians_in_degree;
  if (std::abs(turn) < 135) return turn;
  // It may be drawn from the right, or be upside down. Most of a line is above its baseline.
  const bool is_upside_down =
      !line.outline.empty() && middle_height(bounds_when_turned(line.outline, turn)) <
                                   middle_height(bounds_when_turned(line.baseline, turn));
  return is_upside_down ? turn : turn - std::copysign(180, turn);
}

/// The median distance from a baseline to the next one below it, or 0 if none has another there.
double line_spacing(const std::vector<Line>& lines) {
  constexpr std::size_t most_columns = 100;
  std::vector<Bounds> baselines;
  for (const Line& line : lines) {
    if (has_baseline(line) && std::abs(line.turn) < 45)
      baselines.push_back(bounds_of(line.baseline));
  }
  std::ranges::sort(baselines, {}, middle_height);
  std::vector<double> distances;
  for (std::size_t i = 0; i < baselines.size(); ++i) {
    const Bounds& upper = baselines[i];
    for (std::size_t j = i + 1; j < std::min(i + most_columns, baselines.size()); ++j) {
      const Bounds& lower = baselines[j];
      if (lower.most.x <= upper.least.x || upper.most.x <= lower.least.x) continue;
      distances.push_back(middle_height(lower) - middle_height(upper));
      break;
    }
  }
  std::ranges::sort(distances);
  return distances.empty() ? 0 : distances[(distances.size() - 1) / 2];
}

Points band_along_baseline(const Line& line, double spacing) {
  const Point above = turned({0, -0.75 * spacing}, -line.turn);
  const Point below = turned({0, 0.3 * spacing}, -line.turn);
  Points band;
  for (const auto& [x, y] : line.baseline) band.push_back({x + above.x, y + above.y});
  std::ranges::reverse(band);
  for (const auto& [x, y] : line.baseline) band.push_back({x + below.x, y + below.y});
  return band;
}

void complete_outline(Line& line, double spacing) {
  if (line.outline.size() == 2) line.outline = box_around(line.outline);
  if (line.outline.empty() && has_baseline(line) && spacing > 0) {
    line.outline = band_along_baseline(line, spacing);
  }
  if (std::ssize(line.outline) > max_points) {
    line.fault = fmt::format("its outline has more than {}.", counted(max_points, "point"));
  } else if (line.outline.size() < 3) {
    line.fault = has_baseline(line)
                     ? "it has only a baseline, and no neighbours that show how high it is."
                     : "it has no outline, box or baseline.";
  }
}

}  // namespace

Bounds bounds_of(const Points& points) {
  Bounds bounds{points.at(0), points.at(0)};
  for (const auto& [x, y] : points) {
    bounds.least = {std::min(bounds.least.x, x), std::min(bounds.least.y, y)};
    bounds.most = {std::max(bounds.most.x, x), std::max(bounds.most.y, y)};
  }
  return bounds;
}

Points box_around(const Points& points) {
  if (points.empty()) return {};
  const auto [least, most] = bounds_of(points);
  return {least, {most.x, least.y}, most, {least.x, most.y}};
}

Point turned(const Point& point, double degrees) {
  const double cosine = std::cos(degrees * radians_in_degree);
  const double sine = std::sin(degrees * radians_in_degree);
  return {point.x * cosine - point.y * sine, point.x * sine + point.y * cosine};
}

void complete_outlines(std::vector<Line>& lines) {
  for (Line& line : lines) {
    if (has_baseline(line)) line.turn = turn_by_baseline(line);
  }
  const double spacing = line_spacing(lines);
  for (Line& line : lines) {
    if (line.fault.empty()) complete_outline(line, spacing);
  }
}

}  // namespace headrace::pages

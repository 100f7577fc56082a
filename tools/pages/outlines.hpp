#pragma once

#include <vector>

#include "pages/page.hpp"

namespace headrace::pages {

struct Bounds {
  Point least{};
  Point most{};
};

/// There must be a point.
Bounds bounds_of(const Points& points);

/// Four corners, or none around no points.
Points box_around(const Points& points);

/// About the origin, clockwise as the page is seen.
Point turned(const Point& point, double degrees);

/// Leaves each line with a polygon or a fault. A baseline decides its line's turn, and gives an
/// outline to a line that has none.
void complete_outlines(std::vector<Line>& lines);

}  // namespace headrace::pages

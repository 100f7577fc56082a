#pragma once

// A scanned page's lines, as PAGE and ALTO files both describe them.

#include <cstdint>
#include <string>
#include <vector>

namespace headrace::pages {

enum class Format : std::uint8_t { page, alto };

/// From the top left corner, in the file's units.
struct Point {
  double x = 0;
  double y = 0;
};

using Points = std::vector<Point>;

struct Line {
  std::string id{};    ///< Unique on its page, and never empty.
  std::string text{};  ///< In NFC. Empty if it is not transcribed.
  Points outline{};
  Points baseline{};
  double turn = 0;      ///< The degrees, clockwise, that set it level.
  std::string fault{};  ///< Why it cannot be cut out, if it cannot.
};

struct Page {
  Format format = Format::page;
  std::string image{};  ///< A path or URL as the file gives it, or empty.
  double width = 0;     ///< 0 if the file does not say.
  double height = 0;
  bool is_in_pixels = true;
  std::vector<Line> lines{};  ///< In the file's order.
};

struct Word {
  std::string text{};
  double confidence = 0;
};

/// What a recogniser made of a line.
struct Reading {
  std::vector<Word> words{};
  double confidence = 0;

  std::string text() const {
    std::string joined;
    for (const Word& word : words) joined += (joined.empty() ? "" : " ") + word.text;
    return joined;
  }
};

}  // namespace headrace::pages

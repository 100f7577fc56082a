#include "unicode/bidi.hpp"

#include <fribidi.h>

#include <algorithm>
#include <new>
#include <numeric>

#include "unicode/unicode.hpp"

namespace headrace {
namespace {

/// A character with its combining marks, which move as one.
struct Cluster {
  char32_t base = 0;
  std::size_t first = 0;
  std::size_t end = 0;
};

using Clusters = std::vector<Cluster>;

Clusters clusters_of(std::u32string_view text) {
  Clusters clusters;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == 0 || fribidi_get_bidi_type(text[i]) != FRIBIDI_TYPE_NSM)
      clusters.push_back({text[i], i});
    clusters.back().end = i + 1;
  }
  return clusters;
}

std::vector<Placed> spelt_out(const Clusters& clusters, std::u32string_view text) {
  std::vector<Placed> characters;
  for (const auto& [base, first, end] : clusters) {
    for (std::size_t i = first; i < end; ++i)
      characters.push_back({i == first ? base : text[i], i});
  }
  return characters;
}

/// The algorithm, for a line that is not empty.
class Paragraph {
 public:
  Paragraph(std::u32string_view text, const Scan& scan) : alphabet_(scan.alphabet) {
    const auto has = [&](Direction direction) {
      return std::ranges::count(text, direction, direction_of) > 0;
    };
    const bool rightwards = has(Direction::left_to_right);
    const bool leftwards = has(Direction::right_to_left);
    right_to_left_ = rightwards == leftwards ? scan.right_to_left : leftwards;
  }

  /// From reading order to that of a scan from the right, or from the left.
  Clusters laid_out(Clusters line, bool from_right) const {
    const auto size = static_cast<FriBidiStrIndex>(line.size());
    std::vector<FriBidiChar> bases(size);
    std::ranges::transform(line, bases.begin(), &Cluster::base);
    std::vector<FriBidiStrIndex> sources(size);
    std::iota(sources.begin(), sources.end(), 0);
    std::vector<FriBidiLevel> levels(size);
    FriBidiParType base = right_to_left_ ? FRIBIDI_PAR_RTL : FRIBIDI_PAR_LTR;
    if (fribidi_log2vis(bases.data(), size, &base, nullptr, nullptr, sources.data(),
                        levels.data()) == 0) {
      throw std::bad_alloc();
    }
    Clusters laid;
    for (const FriBidiStrIndex source : sources) {
      laid.push_back(line[source]);
      if ((levels[source] % 2 == 1) != from_right) mirror(laid.back());
    }
    if (from_right) std::ranges::reverse(laid);
    return laid;
  }

  /// As a scan from the other end meets them.
  Clusters turned(Clusters line) const {
    std::ranges::reverse(line);
    for (Cluster& cluster : line) mirror(cluster);
    return line;
  }

 private:
  void mirror(Cluster& cluster) const {
    FriBidiChar partner = 0;
    if (fribidi_get_mirror_char(cluster.base, &partner) == 0) return;
    if (alphabet_.find(partner) != std::u32string_view::npos) cluster.base = partner;
  }

  std::u32string_view alphabet_;
  bool right_to_left_;
};

}  // namespace

std::u32string as_displayed(std::u32string_view text) {
  if (text.empty()) return {};
  const std::vector<FriBidiChar> logical(text.begin(), text.end());
  const auto size = static_cast<FriBidiStrIndex>(text.size());
  std::vector<FriBidiChar> glyphs(text.size());
  FriBidiParType base = FRIBIDI_PAR_ON;
  if (fribidi_log2vis(logical.data(), size, &base, glyphs.data(), nullptr, nullptr, nullptr) == 0) {
    throw std::bad_alloc();
  }
  glyphs.resize(fribidi_remove_bidi_marks(glyphs.data(), size, nullptr, nullptr, nullptr));
  return {glyphs.begin(), glyphs.end()};
}

std::u32string text_of(std::span<const Placed> characters) {
  std::u32string text;
  for (const Placed& placed : characters) text.push_back(placed.character);
  return text;
}

std::vector<Placed> Scan::of_reading(std::u32string_view text) const {
  if (text.empty()) return {};
  return spelt_out(Paragraph(text, *this).laid_out(clusters_of(text), right_to_left), text);
}

// The algorithm nearly undoes itself. What decides a number's place is the letter before it, so it
// matters from which end one starts. The better end gives a text that looks like the line.
std::vector<Placed> Scan::to_reading(std::u32string_view scanned) const {
  if (scanned.empty()) return {};
  const Paragraph paragraph(scanned, *this);
  const Clusters line = clusters_of(scanned);
  const auto undone = [&](bool from_right) {
    return paragraph.laid_out(from_right == right_to_left ? line : paragraph.turned(line),
                              from_right);
  };
  const auto looks_right = [&](const Clusters& reading) {
    return std::ranges::equal(paragraph.laid_out(reading, right_to_left), line, {}, &Cluster::base,
                              &Cluster::base);
  };
  const Clusters from_left = undone(false);
  return spelt_out(looks_right(from_left) ? from_left : undone(true), scanned);
}

}  // namespace headrace
